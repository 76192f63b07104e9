// Starts the worker. A failure to fetch or compile its WebAssembly would otherwise never reach the page.
addEventListener("unhandledrejection", (/** @type {PromiseRejectionEvent} */ event) => {
  throw event.reason;
});
importScripts("worker_loader.js");
