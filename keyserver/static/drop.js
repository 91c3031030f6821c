// A file goes in a form field, in base64, so that the server never spools a mail to disk.
const [chooser, file, chosen, eml, text] = ["chooser", "file", "chosen", "eml", "text"].map((id) =>
  document.getElementById(id),
);

function take(picked) {
  if (!picked) return;
  const reader = new FileReader();
  reader.onload = () => {
    eml.value = reader.result.slice(reader.result.lastIndexOf(",") + 1);
    text.value = "";
    chosen.textContent = `${picked.name} will be checked.`;
  };
  reader.onerror = () => (chosen.textContent = `${picked.name} could not be read.`);
  reader.readAsDataURL(picked);
}

chooser.hidden = false;
// Going back to this page must not bring back a file that it no longer names.
eml.value = "";
file.addEventListener("change", () => take(file.files[0]));
text.addEventListener("input", () => (eml.value = file.value = chosen.textContent = ""));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  take(event.dataTransfer.files[0]);
});
