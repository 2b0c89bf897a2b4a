#include "cli/security_options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/option_kinds.h"

namespace hopgraph {
namespace {

constexpr char kSecurityGroup[] = "Security";

// An empty value, as from a shell variable that is not set, must not turn a protection off.
CLI::Option* AddText(CLI::App& app, const std::string& name, std::string& value,
                     const std::string& description, const std::string& type = "FILE") {
  return app.add_option(name, value, description)
      ->type_name(type)
      ->group(kSecurityGroup)
      ->check(CheckNotEmpty);
}

// Returns the certificate's option.
CLI::Option* AddIdentity(CLI::App& app, const std::string& prefix, TlsFiles& files,
                         const std::string& description) {
  CLI::Option* certificate = AddText(app, prefix + "-cert", files.certificate, description);
  CLI::Option* key = AddText(app, prefix + "-key", files.key, "The certificate's private key");
  key->needs(certificate);
  return certificate->needs(key);
}

CLI::Option* AddFanOut(CLI::App& app, uint64_t& budget) {
  budget = kDefaultFanOut;
  return app.add_option("--fan-out", budget, "The most rows that an anchored request may match")
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, static_cast<int64_t>(kMostFanOut)).description(""))
      ->capture_default_str();
}

void DefineAccessPlace(CLI::App& access, AccessCommand& command) {
  DatabaseOptions& database = command.database;
  access.add_option("--server", database.server, "gRPC address of a running server")
      ->type_name("HOST:PORT");
  access.add_option("--data", database.data, "A data folder, which needs no password")
      ->type_name("DIR");
  AddList(access, "--etcd", database.etcd, "A cluster's etcd members, which need no password")
      ->type_name("HOST:PORT");
  access.add_option("--namespace", command.request.space, "In place of the user's own")
      ->type_name("N");
  AddClientOptions(access, database.client);
  AddNodeOptions(access, database.node_tls);
}

}  // namespace

void AddInsecure(CLI::App& app, bool& insecure, const std::string& description) {
  app.add_flag("--insecure", insecure, description)->group(kSecurityGroup);
}

void AddClientOptions(CLI::App& app, ClientOptions& options) {
  AddText(app, "--user", options.user, "Who logs in", "[NAMESPACE/]NAME")->envname("HOPGRAPH_USER");
  AddText(app, "--password-file", options.password_file, "In place of $HOPGRAPH_PASSWORD");
  app.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities")
      ->group(kSecurityGroup);
  AddText(app, "--tls-ca", options.files.authority, "Use TLS, and trust this authority");
  AddIdentity(app, "--tls", options.files, "A certificate, for a server that asks for one");
  AddInsecure(app, options.insecure, "Send the password beyond loopback without TLS");
}

void AddNodeOptions(CLI::App& app, TlsFiles& files) {
  CLI::Option* certificate =
      AddIdentity(app, "--node", files, "This process's certificate, for etcd and the nodes");
  certificate->needs(
      AddText(app, "--node-ca", files.authority, "The cluster's authority")->needs(certificate));
}

void AddServerSecurity(CLI::App& app, ServeCommand& command) {
  CLI::Option* key = AddText(app, "--access-key-file", command.access_key_file,
                             "Turns access control on; 32 or more random bytes that sign tokens");
  AddText(app, "--root-password-file", command.root_password_file,
          "Creates the user groot, if the store has no users")
      ->needs(key);
  app.add_option("--token-lifetime", command.token_seconds, "Of an access token")
      ->type_name("SECONDS")
      ->group(kSecurityGroup)
      ->check(CLI::Range(1, 30 * 24 * 3600).description(""))
      ->capture_default_str()
      ->needs(key);
  CLI::Option* certificate = AddIdentity(app, "--tls", command.tls, "Turns TLS on for clients");
  AddText(app, "--tls-client-ca", command.tls.authority,
          "Admit only clients with a certificate of this authority")
      ->needs(certificate);
  app.add_option("--cors-origin", command.origins, "A web origin that may use the server")
      ->type_name("ORIGIN")
      ->group(kSecurityGroup)
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::Option* anchored =
      app.add_flag("--anchored", command.anchored, "Refuse every query that would scan");
  AddFanOut(app, command.fan_out)->needs(anchored->group(kSecurityGroup))->group(kSecurityGroup);
  AddInsecure(app, command.insecure, "Listen beyond loopback without access control or TLS");
}

void AddAccessCommands(CLI::App& app, std::function<Status()>& run) {
  using Action = AccessRequest::Action;
  const auto command = std::make_shared<AccessCommand>();
  AccessRequest& request = command->request;
  CLI::App& access = *app.add_subcommand("access", "Manage users, rights and namespaces");
  access.require_subcommand(1);
  DefineAccessPlace(access, *command);
  const auto add = [&](const std::string& name, Action action, const std::string& description) {
    CLI::App* subcommand = access.add_subcommand(name, description)->fallthrough();
    subcommand->final_callback([&run, command, action] {
      const DatabaseOptions& place = command->database;
      if (place.server.empty() + place.data.empty() + place.etcd.empty() != 2) {
        throw CLI::RequiredError("One of --server, --data and --etcd");
      }
      command->request.action = action;
      run = [command] { return Run(*command); };
    });
    return subcommand;
  };

  add("list", Action::kList, "List the users, groups and rules");
  CLI::App* add_user = add("add-user", Action::kAddUser, "Create a user, in any groups");
  CLI::App* set_password = add("set-password", Action::kSetPassword, "Change a user's password");
  CLI::App* remove_user = add("remove-user", Action::kRemoveUser, "Remove a user");
  CLI::App* add_group = add("add-group", Action::kAddGroup, "Create groups");
  CLI::App* remove_group = add("remove-group", Action::kRemoveGroup, "Remove groups");
  CLI::App* join = add("join", Action::kJoin, "Put a user into groups");
  CLI::App* leave = add("leave", Action::kLeave, "Take a user out of groups");
  CLI::App* grant = add("grant", Action::kGrant, "Give a group rights on predicates");
  CLI::App* revoke = add("revoke", Action::kRevoke, "Take rights from a group");
  CLI::App* anchor = add("anchor", Action::kAnchor, "Let groups only follow edges from ids");
  AddFanOut(*anchor, request.fan_out);
  CLI::App* unanchor = add("unanchor", Action::kUnanchor, "Let groups scan again");
  add("namespaces", Action::kListNamespaces, "List the namespaces");
  CLI::App* add_space = add("add-namespace", Action::kAddNamespace, "Create a namespace");
  add("remove-namespace", Action::kRemoveNamespace, "Delete a namespace, with its data and users")
      ->add_option("NUMBER", request.space, "As 'namespaces' lists it")
      ->required();

  for (CLI::App* each : {add_user, set_password, remove_user, join, leave}) {
    each->add_option("USER", request.user, "The user's name")->required();
  }
  for (CLI::App* each : {add_user, add_group, remove_group, join, leave, anchor, unanchor}) {
    each->add_option("GROUP", request.groups, "The groups' names")->required(each != add_user);
  }
  for (CLI::App* each : {add_user, set_password, add_space}) {
    AddText(*each, "--new-password-file", command->new_password_file, "- is standard input")
        ->required(each != add_space);
  }
  for (CLI::App* each : {grant, revoke}) {
    const auto set_group = [&request](const std::string& name) { request.groups = {name}; };
    each->add_option_function<std::string>("GROUP", set_group, "The group's name")->required();
    each->add_option("RIGHTS", request.rights, "Any of read,write,alter")->required();
    each->add_option("PREDICATE", request.predicates, "IRIs or DQL names, or *")->required();
  }
}

}  // namespace hopgraph
