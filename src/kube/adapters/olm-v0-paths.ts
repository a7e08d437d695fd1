export const V0_API = "operators.coreos.com/v1alpha1";

export const V0_PATHS = {
  sources: `/apis/${V0_API}/catalogsources`,
  subscriptions: `/apis/${V0_API}/subscriptions`,
  csvs: `/apis/${V0_API}/clusterserviceversions`,
  groups: "/apis/operators.coreos.com/v1/operatorgroups",
};

/** OLM copies a CSV into every namespace that its operator watches. */
export const NOT_COPIED = { labelSelector: "!olm.copiedFrom" };
