export interface Peer {
  name: string;
  /** Undefined while its pod has no address. */
  url: string | undefined;
  ready: boolean;
}

/** The other replicas. */
export interface Peers {
  list(): Peer[];
  /** What a request to one needs: this replica's token, and the CA and name to expect in its certificate. */
  credentials(): Promise<{ token: string; ca: string | undefined; servername: string }>;
}
