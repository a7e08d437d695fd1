// Server reflection, which grpcurl asks for. gRPC's own package reads files beside its code, and so cannot be bundled.
import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor/index.js";
import { PROTOCOL, SERVICES } from "./messages.ts";

export const REFLECTION_PATHS = ["v1", "v1alpha"].map(
  (version) => `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
);

const { root } = protobuf.parse(`syntax = "proto3";
message Request { oneof asked { string file = 3; string symbol = 4; string services = 7; } }
message Response { bytes request = 2; Files files = 4; Services services = 6; Failure failure = 7; }
message Files { repeated bytes descriptors = 1; }
message Services { repeated Service services = 1; }
message Service { string name = 1; }
message Failure { int32 code = 1; string message = 2; }`);

interface Request {
  asked?: "file" | "symbol" | "services";
  file: string;
  symbol: string;
}

interface Describable {
  toDescriptor(syntax: string): { file: { name: string; package: string }[] };
}

const FILES = (PROTOCOL as unknown as Describable).toDescriptor("proto3").file;
const NOT_FOUND = 5;

export function reflect(request: Buffer): Buffer {
  const answer = answerTo(root.lookupType("Request").decode(request) as unknown as Request);
  return Buffer.from(
    root
      .lookupType("Response")
      .encode({ request, ...answer })
      .finish(),
  );
}

function answerTo({ asked, file, symbol }: Request): object {
  if (asked === "services") return { services: { services: SERVICES.map((name) => ({ name })) } };
  const found = FILES.find((each) => (asked === "file" ? each.name === file : symbol?.startsWith(`${each.package}.`)));
  if (!found) return { failure: { code: NOT_FOUND, message: "no such file or symbol" } };
  return { files: { descriptors: [descriptor.FileDescriptorProto.encode(found).finish()] } };
}
