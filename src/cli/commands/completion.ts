// Completion speaks the protocol that kubectl uses with its plugins: one candidate a line, then ":" and a directive.
import { Argument, Command } from "commander";
import { print } from "../output.ts";
import { openCluster } from "../remote/reader.ts";

const [FILES, NO_FILES] = [":0", ":4"];
const CLUSTER_TIMEOUT_MS = 2000;

const BASH = `_catalog_unpacker() {
  mapfile -t COMPREPLY < <(catalog-unpacker __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | grep -v '^:')
}
complete -o default -F _catalog_unpacker catalog-unpacker
`;

const SCRIPTS: Record<string, string> = {
  bash: BASH,
  zsh: `#compdef catalog-unpacker
_catalog_unpacker() {
  compadd -- \${(f)"$(catalog-unpacker __complete "\${(@)words[2,CURRENT]}" 2>/dev/null | grep -v '^:')"} || _files
}
compdef _catalog_unpacker catalog-unpacker
`,
  fish: `complete -c catalog-unpacker -a '(catalog-unpacker __complete (commandline -opc)[2..] (commandline -ct) 2>/dev/null | string match -v ":*")'
`,
};

export function completionCommand(): Command {
  return new Command("completion")
    .description("Print a script that completes commands, flags and Catalogs' names")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .addHelpText(
      "after",
      '\nFor example, in ~/.bashrc:\n  source <(catalog-unpacker completion bash)\n"kubectl catalog" is completed with kubectl\'s own completion.',
    )
    .action((shell: string) => print(SCRIPTS[shell] ?? ""));
}

/** The last word is the one being typed. */
export async function complete(program: Command, words: string[]): Promise<void> {
  const typed = words.at(-1) ?? "";
  const candidates = await candidatesFor(program, words.slice(0, -1), typed);
  const lines = [...(candidates ?? []).filter((word) => word.startsWith(typed)), candidates ? NO_FILES : FILES];
  await print(`${lines.join("\n")}\n`);
}

/** Undefined where a file may stand. */
async function candidatesFor(
  program: Command,
  [name, ...before]: string[],
  typed: string,
): Promise<readonly string[] | undefined> {
  if (name === undefined) return program.commands.map((command) => command.name());
  const command = program.commands.find((each) => each.name() === name);
  if (!command) return [];
  const optionOf = (word: string | undefined): Command["options"][number] | undefined =>
    command.options.find(({ long, short, required }) => required && word !== undefined && [long, short].includes(word));
  const option = optionOf(before.at(-1));
  if (option) return ["--catalog", "--proposed"].includes(option.long ?? "") ? catalogNames(before) : option.argChoices;
  if (typed.startsWith("-")) return command.options.flatMap(({ long }) => long ?? []);
  const position = before.filter((word, index) => !word.startsWith("-") && !optionOf(before[index - 1])).length;
  const argument = command.registeredArguments[position];
  return argument?.name() === "catalog" ? catalogNames(before) : argument?.argChoices;
}

async function catalogNames(words: string[]): Promise<string[]> {
  const valueOf = (flag: string): string | undefined =>
    words
      .join("=")
      .split("=")
      .find((_, i, all) => all[i - 1] === flag);
  // A shell must not hang on a cluster that does not answer.
  setTimeout(() => process.exit(0), CLUSTER_TIMEOUT_MS).unref();
  try {
    const cluster = await openCluster({ kubeconfig: valueOf("--kubeconfig"), context: valueOf("--context") });
    return (await cluster.list()).map(({ metadata }) => metadata.name);
  } catch {
    return [];
  }
}
