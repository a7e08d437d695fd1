// The gRPC API by which OLM v0 reads a catalog.
import protobuf from "protobufjs";

const REGISTRY = `syntax = "proto3";
package api;

service Registry {
  rpc ListPackages(ListPackageRequest) returns (stream PackageName);
  rpc GetPackage(GetPackageRequest) returns (Package);
  rpc ListBundles(ListBundlesRequest) returns (stream Bundle);
  rpc GetBundle(GetBundleRequest) returns (Bundle);
  rpc GetBundleForChannel(GetBundleInChannelRequest) returns (Bundle);
  rpc GetBundleThatReplaces(GetReplacementRequest) returns (Bundle);
  rpc GetChannelEntriesThatReplace(GetAllReplacementsRequest) returns (stream ChannelEntry);
  rpc GetChannelEntriesThatProvide(GroupVersionKind) returns (stream ChannelEntry);
  rpc GetLatestChannelEntriesThatProvide(GroupVersionKind) returns (stream ChannelEntry);
  rpc GetDefaultBundleThatProvides(GroupVersionKind) returns (Bundle);
}
service ExperimentalRegistry {
  rpc ExperimentalListPackageCustomSchemas(CustomSchemasRequest) returns (stream Struct);
}

message ListPackageRequest {}
message ListBundlesRequest {}
message GetPackageRequest { string name = 1; }
message GetBundleRequest { string pkgName = 1; string channelName = 2; string csvName = 3; }
message GetBundleInChannelRequest { string pkgName = 1; string channelName = 2; }
message GetReplacementRequest { string csvName = 1; string pkgName = 2; string channelName = 3; }
message GetAllReplacementsRequest { string csvName = 1; }
message CustomSchemasRequest { string schema = 1; string packageName = 2; }

message PackageName { string name = 1; }
message Deprecation { string message = 1; }
message Channel { string name = 1; string csvName = 2; Deprecation deprecation = 3; }
message Package { string name = 1; repeated Channel channels = 2; string defaultChannelName = 3; Deprecation deprecation = 4; }
message ChannelEntry { string packageName = 1; string channelName = 2; string bundleName = 3; string replaces = 4; }
message GroupVersionKind { string group = 1; string version = 2; string kind = 3; string plural = 4; }
message Property { string type = 1; string value = 2; }
message Bundle {
  string csvName = 1; string packageName = 2; string channelName = 3;
  string csvJson = 4; repeated string object = 5; string bundlePath = 6;
  repeated GroupVersionKind providedApis = 7; repeated GroupVersionKind requiredApis = 8;
  string version = 9; string skipRange = 10; repeated Property dependencies = 11; repeated Property properties = 12;
  string replaces = 13; repeated string skips = 14; Deprecation deprecation = 15;
}

// google.protobuf.Struct, as it is sent.
message Struct { repeated Field fields = 1; }
message Field { string key = 1; Value value = 2; }
message ListValue { repeated Value values = 1; }
message Value {
  oneof kind {
    int32 nullValue = 1; double numberValue = 2; string stringValue = 3; bool boolValue = 4;
    Struct structValue = 5; ListValue listValue = 6;
  }
}`;

const HEALTH = `syntax = "proto3";
package grpc.health.v1;

service Health { rpc Check(HealthCheckRequest) returns (HealthCheckResponse); }
message HealthCheckRequest { string service = 1; }
message HealthCheckResponse {
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; }
  ServingStatus status = 1;
}`;

export const SERVICES = ["api.Registry", "api.ExperimentalRegistry", "grpc.health.v1.Health"];

export interface Api {
  group: string;
  version: string;
  kind: string;
}

export interface Property {
  type: string;
  value: string;
}

export interface Bundle {
  csvName: string;
  packageName: string;
  channelName: string;
  csvJson?: Uint8Array;
  object?: Uint8Array[];
  bundlePath?: string;
  providedApis: Api[];
  requiredApis: Api[];
  version?: string;
  skipRange?: string;
  dependencies: Property[];
  properties: Property[];
  replaces?: string;
  skips?: string[];
  deprecation?: { message: string };
}

export interface Package {
  name: string;
  channels: { name: string; csvName?: string; deprecation?: { message: string } }[];
  defaultChannelName?: string;
  deprecation?: { message: string };
}

function rootOf(...texts: string[]): protobuf.Root {
  const root = new protobuf.Root();
  for (const text of texts) protobuf.parse(text, root);
  return root;
}

/** As clients are told of it. */
export const PROTOCOL = rootOf(REGISTRY, HEALTH);

/** The same on the wire, but a bundle's manifests are bytes, so that megabytes are not decoded only to be encoded. */
const WIRE = rootOf(REGISTRY.replace(/string (csvJson|object) /g, "bytes $1 "), HEALTH);

/** Go leaves out an empty text, and protobufjs only one that is absent. */
export function encode(type: string, message: object): Buffer {
  const bytes = WIRE.lookupType(type).encode(withoutEmpty(message)).finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Absent fields have their zero value. */
export function decode<T>(type: string, bytes: Buffer): T {
  return WIRE.lookupType(type).decode(bytes) as T;
}

function withoutEmpty(message: object): object {
  const tidy = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(tidy) : value?.constructor === Object ? withoutEmpty(value) : value;
  const isSent = ([name, value]: [string, unknown]): boolean => value !== "" || name === "stringValue";
  return Object.fromEntries(
    Object.entries(message)
      .filter(isSent)
      .map(([name, value]) => [name, tidy(value)]),
  );
}

export function structOf(fields: object): object {
  return { fields: Object.entries(fields).map(([key, value]) => ({ key, value: valueOf(value) })) };
}

function valueOf(value: unknown): object {
  if (value === null) return { nullValue: 0 };
  if (Array.isArray(value)) return { listValue: { values: value.map(valueOf) } };
  if (typeof value === "object") return { structValue: structOf(value) };
  return { [typeof value === "boolean" ? "boolValue" : `${typeof value}Value`]: value };
}
