import { logIn, logOut, session } from "../api/session";
import { button, fill, h, notice } from "./dom";
import { messageOf } from "./format";

/** Who has logged in, if anyone. */
export const account = h("span.bar");

function showAccount(): void {
  const user = session()?.user;
  if (user) fill(account, h("span.muted", {}, user), button("Log out", logOut));
}
showAccount();

/** Resolves once the user has tokens. The page must not pass to another user, so the name stays. */
export function askForLogin(): Promise<void> {
  const known = session()?.user ?? "";
  const user = h("input", { autocomplete: "username", required: true, value: known });
  const password = h("input", { autocomplete: "current-password", type: "password" });
  user.placeholder = "NAME or NAMESPACE/NAME";
  user.readOnly = known !== "";
  password.autofocus = user.readOnly;
  const problem = h("div");
  const form = h(
    "form",
    {},
    h("h1", {}, known ? "Log in again" : "Log in"),
    h("label", {}, "User", user),
    h("label", {}, "Password", password),
    problem,
    h("div.bar", {}, h("button.primary", {}, "Log in"), known && button("Change user", logOut)),
  );
  const dialog = h("dialog", { ariaLabel: "Log in", onclose: () => dialog.showModal() }, form);
  document.body.append(dialog);
  dialog.showModal();

  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      try {
        await logIn(user.value.trim(), password.value);
      } catch (error) {
        fill(problem, notice("error", messageOf(error)));
        password.select();
        return;
      }
      dialog.onclose = null;
      dialog.close();
      dialog.remove();
      showAccount();
      resolve();
    };
  });
}
