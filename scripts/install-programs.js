// Installs all that the tests take from conda-forge in one go, so that several of their scripts may then run at once.
import { CONDA_PROGRAMS, howToGet, providePrograms } from "./programs.js";
import { main } from "./run.js";

await main(() => {
  const [missing] = providePrograms(CONDA_PROGRAMS);
  if (missing) throw new Error(`${missing} is missing: ${howToGet(missing)}`);
});
