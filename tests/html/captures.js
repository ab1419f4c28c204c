// Synthetic captures, for what the real ones do not hold.
import { generate } from "../../bench/html/tools.js";
import { edited } from "./harness.js";

const LOOP = "launches=2000 kernels=30 copies=40 syncs=20 ranges=50 allocations=40 faults=200";

/** Every kernel gets arithmetic, and many of them nearly the same amount. */
const ARITHMETIC = `
  DELETE FROM counter_values WHERE counter LIKE 'fp%' AND counter NOT LIKE '%peak';
  REPLACE INTO counter_values(measurement_id, counter, value)
  SELECT id, p.column1 || k.column1,
    (p.column1 = 'fp32' AND k.column1 = '_fma') * 1e6 * (1 + id % 5 * id % 7)
  FROM measurements, (VALUES ('fp16'), ('fp32'), ('fp64')) p, (VALUES ('_add'), ('_mul'), ('_fma')) k;
  REPLACE INTO counter_values(measurement_id, counter, value)
  SELECT id, 'tensor_active_pct', 0 FROM measurements;`;

const SOURCE = `
  INSERT INTO source_text VALUES ('/src/k.cu', 9, 'int i = 32 * threadIdx.x;'),
    ('/src/k.cu', 10, 'float x = in[i];'), ('/src/k.cu', 11, 'out[threadIdx.x] = x;');
  INSERT INTO instruction_metrics
  SELECT 1, 16 * column1, '/src/k.cu', column1, column2, column3 FROM (VALUES
    (10, 'stall_samples', 90), (10, 'stall_long_scoreboard', 80), (10, 'stall_wait', 10),
    (10, 'sectors', 3200), (10, 'ideal_sectors', 400),
    (11, 'stall_samples', 10), (11, 'stall_wait', 10), (11, 'sectors', 400),
    (11, 'ideal_sectors', 400));
  INSERT INTO instruction_metrics VALUES (2, 48, NULL, NULL, 'stall_samples', 5),
    (2, 48, NULL, NULL, 'stall_barrier', 5);`;

export function everything(name = "everything", settings = "") {
  return edited(name, generate(`${name}-plain`, `${LOOP} ${settings}`.trim()), ARITHMETIC + SOURCE);
}
