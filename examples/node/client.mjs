// One unary call and one live stream: node client.mjs [ADDRESS]
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @typedef {{ entryIndex: string, exitIndex: string, profit: string }} Trade */
/** @typedef {{ solution: { profit: string, trades: Trade[] } }} Reply */

const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const schema = loadSync("profit/v1/profit_service.proto", { includeDirs, longs: String, defaults: true });
const definition = /** @type {grpc.ServiceDefinition} */ (schema["profit.v1.ProfitService"]);
const ProfitService = grpc.makeClientConstructor(definition, "ProfitService");
const service = new ProfitService(process.argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure());

const prices = [1, 3, 2, 8, 4, 9];
const rules = { fee: "2" };

/** @type {Reply} */
const reply = await new Promise((resolve, reject) => {
  /** @type {grpc.requestCallback<Reply>} */
  const settle = (error, value) => (value ? resolve(value) : reject(error));
  service.maxProfit({ rules, ticks: { prices } }, settle);
});
console.log(`best profit ${reply.solution.profit}`);

/** @type {grpc.ClientDuplexStream<object, Reply>} */
const stream = service.watchMaxProfit();
stream.write({ rules, include: { trades: true } });
for (const price of prices) stream.write({ ticks: { prices: [price] } });
stream.end();
for await (const { solution } of /** @type {AsyncIterable<Reply>} */ (stream)) {
  for (const trade of solution.trades) console.log(`trade ${trade.entryIndex} -> ${trade.exitIndex} earns ${trade.profit}`);
}
service.close();
