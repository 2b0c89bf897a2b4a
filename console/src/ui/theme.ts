// Light or dark: as the system has it, until the user chooses.
import { button } from "./dom";

export function themeButton(): HTMLElement {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const current = () => localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  const other = () => (current() === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = current();
    toggle.ariaLabel = toggle.title = `Use the ${other()} theme`;
    dispatchEvent(new Event("themechange"));
  };
  const toggle = button("◐", () => {
    localStorage.setItem("theme", other());
    apply();
  });
  system.onchange = apply;
  apply();
  return toggle;
}
