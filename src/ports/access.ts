export type Permission = "allowed" | "forbidden" | "unauthenticated";

/** Who may read what. Both methods reject when they cannot tell, and the caller then refuses. */
export interface Access {
  mayRead(token: string, catalogName: string): Promise<Permission>;
  /** Whether the token is another replica's. */
  isReplica(token: string): Promise<Permission>;
}
