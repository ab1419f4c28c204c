// Starts the page. Its modules are in this file as text, so an import map gives each an address.
addEventListener("DOMContentLoaded", async () => {
  /** @type {Record<string, string>} */
  const imports = {};
  for (const script of document.querySelectorAll("script[data-module]")) {
    const name = script.getAttribute("data-module") ?? "";
    const source = `${script.textContent?.trimStart()}//# sourceURL=${name}`;
    imports[name] = `data:text/javascript;charset=utf-8,${encodeURIComponent(source)}`;
  }
  const map = document.createElement("script");
  map.type = "importmap";
  map.textContent = JSON.stringify({ imports });
  document.head.append(map);

  const splash = /** @type {HTMLElement} */ (document.getElementById("splash"));
  try {
    await (await import("page/main.js")).start();
    splash.remove();
  } catch (error) {
    splash.textContent =
      `This report could not be opened (${error}). If the file was cut short, ` +
      "make it again with: gpuprof report FILE.db --format html";
    splash.setAttribute("role", "alert");
  }
});
