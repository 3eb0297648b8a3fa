// Importing a repository's folder. Only its rule files leave the browser, each with its path.

import { showError } from "./app.js";
import { on, say } from "./page.js";

const form = document.querySelector("#rule-files");
const pathOf = (file) => file.webkitRelativePath.replace(/^[^/]*\//, "");

on("click", "[data-choose-folder]", () => form.querySelector("[webkitdirectory]").click());
on("change", "#rule-files [name=files]", () => (form.elements.paths.value = ""));
on("change", "#rule-files [webkitdirectory]", (picker) => {
  const isARuleFile = new RegExp(form.dataset.pattern);
  const files = [...picker.files].filter((file) => file.size && isARuleFile.test(pathOf(file)));
  picker.value = "";
  if (!files.length) return showError(form, say("noRuleFiles"));
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  form.elements.files.files = chosen.files;
  form.elements.paths.value = files.map(pathOf).join("\n");
  form.requestSubmit();
});
