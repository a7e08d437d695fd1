import type { ImageUse } from "../../api/content.ts";
import { isImageReference } from "../check/image-reference.ts";
import type { PackageGraph } from "../graph/graph.ts";
import { byBytes } from "../order.ts";

type Graphs = Iterable<PackageGraph> | AsyncIterable<PackageGraph>;

/** Each bundle's own and related images, sorted and each once, without those that `since` has too. */
export async function imagesOf(graphs: Graphs, since: Graphs = []): Promise<ImageUse[]> {
  const uses = new Map<string, ImageUse>();
  for await (const graph of graphs) {
    for (const [image, bundle] of referencesIn(graph)) {
      const use = uses.get(image) ?? { image, packages: [], bundles: [] };
      if (use.packages.at(-1) !== graph.name) use.packages.push(graph.name);
      use.bundles.push(bundle);
      uses.set(image, use);
    }
  }
  for await (const graph of since) for (const [image] of referencesIn(graph)) uses.delete(image);
  return [...uses.values()].sort((a, b) => byBytes(a.image, b.image));
}

/** The related images with no reference, in the bundles that these uses name. */
export function emptyImagesOf(graphs: PackageGraph[], uses: ImageUse[]): { bundle: string; entry: string }[] {
  const listed = new Set(uses.flatMap(({ bundles }) => bundles));
  return graphs
    .flatMap(({ bundles }) => bundles)
    .flatMap(({ name, emptyImages = [] }) =>
      listed.has(name) ? emptyImages.map((entry) => ({ bundle: name, entry })) : [],
    );
}

/** `tag` may name other content tomorrow. `unpullable` is no reference, or has neither tag nor digest. */
export function pinningOf(image: string): "digest" | "tag" | "unpullable" {
  if (!isImageReference(image)) return "unpullable";
  return image.includes("@") ? "digest" : /:[^/]*$/.test(image) ? "tag" : "unpullable";
}

function referencesIn({ bundles }: PackageGraph): [image: string, bundle: string][] {
  return bundles.flatMap(({ name, image, relatedImages = [] }) =>
    [image, ...relatedImages].flatMap((each): [string, string][] => (each ? [[each, name]] : [])),
  );
}
