// node pagefind.mjs BUNDLE: a JSON list of queries in, and the paths of each one's top ten out.
import { readFileSync } from "node:fs";

const bundle = process.argv[2];
globalThis.fetch = async (url) =>
  new Response(readFileSync(`${bundle}/${String(url).split("?")[0].split("/bundle/").pop()}`));
const source = readFileSync(`${bundle}/pagefind.js`).toString("base64");
const pagefind = await import(`data:text/javascript;base64,${source}`);
await pagefind.options({ basePath: "/bundle/", baseUrl: "/" });

const paths = new Map();
const answers = [];
for (const query of JSON.parse(readFileSync(0, "utf8"))) {
  const hits = (await pagefind.search(query)).results.slice(0, 10);
  for (const hit of hits) {
    if (!paths.has(hit.id)) paths.set(hit.id, (await hit.data()).raw_url);
  }
  answers.push(hits.map((hit) => paths.get(hit.id)));
}
console.log(JSON.stringify(answers));
