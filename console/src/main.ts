// Shows the page that the address's fragment names, as in #ask?q=films.
import { askPage } from "./pages/ask";
import { clusterPage } from "./pages/cluster";
import { nodePage } from "./pages/node";
import type { Page } from "./pages/page";
import { queryPage } from "./pages/query";
import { schemaPage } from "./pages/schema";
import { account } from "./ui/login";
import { themeButton } from "./ui/theme";

const makers = new Map([
  ["query", queryPage],
  ["ask", askPage],
  ["schema", schemaPage],
  ["cluster", clusterPage],
  ["node", nodePage],
]);
// A page is made once, and keeps its state while hidden.
const pages = new Map<() => Page, Page>();

function route(): void {
  const [, wanted = "", parameters] = /^#(\w*)\??(.*)/.exec(location.hash) ?? [];
  const name = makers.has(wanted) ? wanted : "query";
  const make = makers.get(name) ?? queryPage;
  const page = pages.get(make) ?? make();
  if (!pages.has(make)) document.querySelector("main")?.append(page.element);
  pages.set(make, page);
  for (const other of pages.values()) other.element.hidden = other !== page;
  page.open(new URLSearchParams(parameters));
  for (const link of document.querySelectorAll<HTMLAnchorElement>("header nav a")) {
    const current = link.hash.split("?")[0] === `#${name}`;
    link.ariaCurrent = current ? "page" : null;
    if (current && location.hash.startsWith(`#${name}`)) link.hash = location.hash;
  }
}

document.getElementById("settings")?.append(account, themeButton());
addEventListener("hashchange", route);
route();
