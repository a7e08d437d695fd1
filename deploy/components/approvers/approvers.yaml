# A role that may approve, roll back and unpin. RBAC cannot tell fields apart, so it comes only with the policy below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker-approver
rules:
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs], verbs: [get, list, watch, patch, approve] }
  # The rest is what a review reads.
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs/content], verbs: [get] }
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:catalog-unpacker:443", "https:catalogd-service:443"]
    verbs: [get]
  - { apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [catalog-unpacker-content], verbs: [create] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [catalog-unpacker-installed], verbs: [get] }
  - { apiGroups: [olm.operatorframework.io], resources: [clustercatalogs, clusterextensions], verbs: [list] }
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, subscriptions, clusterserviceversions, operatorgroups]
    verbs: [list]
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: catalog-unpacker-approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [catalogd.operatorframework.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [catalogs]
  variables:
    - name: may
      expression: authorizer.group('catalogd.operatorframework.io').resource('catalogs').name(object.metadata.name)
    - name: isApprover
      expression: oldObject != null && variables.may.check('approve').allowed() && !variables.may.check('update').allowed()
    - { name: publish, expression: dyn(object.spec.publish) }
    - { name: before, expression: "oldObject == null ? dyn({}) : dyn(oldObject.spec.publish)" }
    - name: hasDecided
      expression: has(variables.publish.decision) && variables.publish.?decision != variables.before.?decision
    - name: user
      expression: variables.publish.?decision.?user.orValue('')
  validations:
    - expression: "!variables.hasDecided || variables.user in ['', request.userInfo.username]"
      messageExpression: "'spec.publish.decision.user must be your own name, ' + request.userInfo.username + ', or absent'"
      reason: Forbidden
    - expression: |-
        !variables.isApprover || (
          [dyn(object.spec), dyn(oldObject.spec)].all(spec, spec.all(field, field == 'publish' ||
            dyn(object.spec)[?field] == dyn(oldObject.spec)[?field])) &&
          [variables.publish, variables.before].all(publish, publish.all(field,
            field in ['approvedDigest', 'approvalRound', 'pinnedDigest', 'decision'] ||
            variables.publish[?field] == variables.before[?field])) &&
          ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(field,
            dyn(object.metadata)[?field] == dyn(oldObject.metadata)[?field]))
      message: an approver may only approve, roll back and unpin; any other change needs the role catalog-unpacker-admin
      reason: Forbidden
    - expression: |-
        !variables.isApprover ||
        [['approvedDigest', 'approvedDigest'], ['approvalRound', 'approvedDigest'], ['pinnedDigest', 'pinnedDigest']].all(pair,
          !(pair[0] in variables.publish) || variables.publish[?pair[0]] == variables.before[?pair[0]] ||
          (variables.hasDecided && variables.user != '' && variables.publish.?decision.?digest == variables.publish[?pair[1]] &&
            (variables.publish.decision.action == 'Pin') == (pair[1] == 'pinnedDigest')))
      message: an approver must record the decision under their own name, as kubectl catalog approve and rollback do
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: catalog-unpacker-approvals
spec:
  policyName: catalog-unpacker-approvals
  validationActions: [Deny]
