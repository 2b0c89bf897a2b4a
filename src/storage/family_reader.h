#pragma once

#include <memory>

#include "storage/family_view.h"
#include "storage/list_reader.h"

namespace hopgraph::storage {

std::unique_ptr<ListReader> MakeFamilyReader(std::shared_ptr<FamilyView> view);

}  // namespace hopgraph::storage
