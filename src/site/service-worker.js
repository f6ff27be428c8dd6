// Keeps one build of the site, so that it opens offline. It never sees a dropped file, and never keeps a hosted log.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
// tools/finish_site.py fills these in.
const BUILD = "@BUILD@";
const NEEDED = "@NEEDED@".split(" ");
const { scope } = worker.registration;
const CACHE = scope + BUILD;

async function keepBuild() {
  // A build's files never change, and the page has just fetched them.
  const files = NEEDED.map((name) => new Request(`${BUILD}/${name}`, { cache: "force-cache" }));
  await (await caches.open(CACHE)).addAll([new Request(scope, { cache: "reload" }), ...files]);
  await worker.skipWaiting();
}

async function dropOtherBuilds() {
  const others = (await caches.keys()).filter((name) => name.startsWith(`${scope}build-`) && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** @param {Request} request */
async function keptOrFetched(request) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(request);
  if (kept) return kept;
  const response = await fetch(request);
  if (response.status === 200) await cache.put(request, response.clone());
  return response;
}

worker.addEventListener("install", (event) => event.waitUntil(keepBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherBuilds()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.split(/[?#]/)[0];
  if (path.startsWith(`${CACHE}/`)) {
    event.respondWith(keptOrFetched(event.request));
  } else if (path === scope || path === `${scope}index.html`) {
    event.respondWith(fetch(event.request).catch(async () => (await caches.match(scope, { cacheName: CACHE })) ?? Response.error()));
  }
});
