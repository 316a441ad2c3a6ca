// Runs calls with Pi's own tools in a folder. Gives each result, and the bytes of a file after it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createCodingTools } from "@earendil-works/pi-coding-agent";

const answers = [];
for (const { folder, calls } of JSON.parse(await text(process.stdin))) {
  const tools = Object.fromEntries(createCodingTools(folder).map((tool) => [tool.name, tool]));
  const steps = [];
  for (const [name, given] of calls) {
    const result = await tools[name].execute("id", given).catch((error) => ({
      content: [{ type: "text", text: error.message }],
      isError: true,
    }));
    const path = join(folder, "a.txt");
    steps.push({ result, text: existsSync(path) ? readFileSync(path, "utf8") : null });
  }
  answers.push(steps);
}
console.log(JSON.stringify(answers));
