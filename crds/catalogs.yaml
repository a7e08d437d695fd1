# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: catalogs.catalogd.operatorframework.io
spec:
  group: catalogd.operatorframework.io
  scope: Cluster
  names:
    kind: Catalog
    listKind: CatalogList
    plural: catalogs
    singular: catalog
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Packages
          type: integer
          jsonPath: .status.revision.packages
        - name: Revision
          type: string
          jsonPath: .status.shortDigest
        - name: Held
          type: string
          jsonPath: .status.proposed.reason
        - name: Harmed
          type: integer
          jsonPath: .status.proposed.impact.harmed
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A Catalog names a source of operator packages, which is fetched, checked and served over HTTP.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                source:
                  type: object
                  properties:
                    type:
                      type: string
                      enum:
                        - image
                        - git
                        - http
                        - configMaps
                      description: Which member of the source is set.
                    image:
                      type: object
                      properties:
                        ref:
                          type: string
                          maxLength: 1000
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^(docker://|oci://)?(localhost(:[0-9]+)?|[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?:[0-9]+|[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?(\.[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?)+(:[0-9]+)?|\[[0-9a-fA-F:]+\](:[0-9]+)?)(/([a-z0-9]|\{[A-Za-z0-9_.-]+\})+((\.|_|__|-+)([a-z0-9]|\{[A-Za-z0-9_.-]+\})+)*)+(:([A-Za-z0-9_]|\{[A-Za-z0-9_.-]+\})([A-Za-z0-9_.-]|\{[A-Za-z0-9_.-]+\})*)?(@sha256:[0-9a-f]{64})?$''')
                              message: must name a registry, a lower-case repository and a tag or a digest, as in registry.example/team/catalog:v1; no variable may stand in the host
                          description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                        semver:
                          description: A range such as "~1.2", in place of a tag. The highest tag in it is read.
                          type: string
                          minLength: 1
                          maxLength: 128
                        pullSecret:
                          description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                        pollInterval:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^([0-9]{1,6}(h|m|s))+$''')
                              message: must be a duration such as 30s, 10m or 1h30m
                            - rule: self.matches(r'''[1-9]''')
                              message: must be at least 1s; leave it out for no polling
                          description: How often to poll for new content, such as 10m or 1h30m. When omitted, the source is not polled.
                        directory:
                          description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                          type: string
                          minLength: 1
                          maxLength: 1000
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)'')'
                              message: must not have .. as a part
                        caConfigMap:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        insecureSkipTLSVerify:
                          description: Accept any certificate from the registry. Prefer caConfigMap.
                          type: boolean
                        plainHTTP:
                          description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                          type: boolean
                        verify:
                          description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                          type: object
                          properties:
                            publicKeySecret:
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                                  message: must be the name of an object in the controller's namespace, with no namespace before it
                              description: A Secret in the controller's namespace that holds the key as cosign.pub.
                          required:
                            - publicKeySecret
                      required:
                        - ref
                      x-kubernetes-validations:
                        - rule: '!has(self.pollInterval) || !self.ref.contains(''@'')'
                          message: pollInterval cannot be used with a digest, which never moves; remove it or use a tag
                        - rule: has(self.semver) != self.ref.matches(':[^/]*$')
                          message: ref must have a tag or a digest, as in registry.example/team/catalog:v1, unless semver is set; then it must have neither
                      description: An OCI or Docker image that holds a File-Based Catalog.
                    git:
                      type: object
                      properties:
                        repository:
                          type: string
                          maxLength: 1000
                          x-kubernetes-validations:
                            - rule: '!self.matches(''^(https?://[^/?]*|[a-z]+://[^/@]*:[^/]*)@'')'
                              message: must not hold credentials, which anyone who can read the Catalog would see; put them in authSecret
                            - rule: '!self.matches(''^([a-z]+://[^/?]*|[^/:]*)[{]'')'
                              message: must not have a variable in its host, because credentials follow the host
                            - rule: self.matches(r'''^((https?://|ssh://([A-Za-z0-9_][A-Za-z0-9_.-]*@)?)([A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?/([^\x00-\x20\x7f?#\\\[%]|%[2-46-9a-fA-F])*|[A-Za-z0-9_][A-Za-z0-9_.-]*@([A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9a-fA-F:.]+\]):[A-Za-z0-9_/~.{]([^\x00-\x20\x7f?#\\\[%]|%[2-46-9a-fA-F])*)$''')
                              message: must be like https://git.example/team/catalog.git, ssh://git@git.example/team/catalog.git or git@git.example:team/catalog.git
                          description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                        ref:
                          type: object
                          properties:
                            branch:
                              description: A branch, whose newest commit is read. It may hold variables.
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                                - rule: self.matches(r'''^([^-/.\x00-\x20\x7f~^:?*\[\\{}]|\{[A-Za-z0-9_.-]+\})([^\x00-\x20\x7f~^:?*\[\\{}]|\{[A-Za-z0-9_.-]+\})*$''')
                                  message: must be the name of a branch or a tag, such as main or v1.2, with no space or wildcard and no dash at its start
                            tag:
                              description: A tag. It may hold variables.
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                                - rule: self.matches(r'''^([^-/.\x00-\x20\x7f~^:?*\[\\{}]|\{[A-Za-z0-9_.-]+\})([^\x00-\x20\x7f~^:?*\[\\{}]|\{[A-Za-z0-9_.-]+\})*$''')
                                  message: must be the name of a branch or a tag, such as main or v1.2, with no space or wildcard and no dash at its start
                            commit:
                              description: A whole commit hash.
                              type: string
                              maxLength: 64
                              x-kubernetes-validations:
                                - rule: self.matches(r'''^([0-9a-f]{40}|[0-9a-f]{64})$''')
                                  message: 'must be a whole commit hash: 40 or 64 lower-case hexadecimal digits'
                            semver:
                              description: A range such as "~1.2". The highest tag in it is read.
                              type: string
                              minLength: 1
                              maxLength: 128
                          x-kubernetes-validations:
                            - rule: '(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0) + (has(self.commit) ? 1 : 0) + (has(self.semver) ? 1 : 0) == 1'
                              message: must have exactly one of branch, tag, commit and semver
                          description: 'What to read: exactly one of branch, tag, commit and semver.'
                        directory:
                          description: The catalog's directory in the repository. When omitted, the whole tree.
                          type: string
                          minLength: 1
                          maxLength: 1000
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)'')'
                              message: must not have .. as a part
                        authSecret:
                          description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                        caConfigMap:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        pollInterval:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^([0-9]{1,6}(h|m|s))+$''')
                              message: must be a duration such as 30s, 10m or 1h30m
                            - rule: self.matches(r'''[1-9]''')
                              message: must be at least 1s; leave it out for no polling
                          description: How often to poll for new content, such as 10m or 1h30m. When omitted, the source is not polled.
                      required:
                        - repository
                        - ref
                      x-kubernetes-validations:
                        - rule: '!has(self.pollInterval) || !has(self.ref.commit)'
                          message: pollInterval cannot be used with a commit, which never moves; remove it or use a branch or a tag
                      description: A git repository that holds a File-Based Catalog.
                    http:
                      type: object
                      properties:
                        url:
                          type: string
                          maxLength: 2048
                          x-kubernetes-validations:
                            - rule: '!self.matches(''^(https?://[^/?]*|[a-z]+://[^/@]*:[^/]*)@'')'
                              message: must not hold credentials, which anyone who can read the Catalog would see; put them in authSecret
                            - rule: '!self.matches(''^([a-z]+://[^/?]*|[^/:]*)[{]'')'
                              message: must not have a variable in its host, because credentials follow the host
                            - rule: self.matches(r'''^https?://([A-Za-z0-9][A-Za-z0-9_.-]*|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?([/?][^\x00-\x20\x7f#\\]*)?$''')
                              message: must be an https:// or http:// URL with no space or fragment, as in https://files.example/catalog.tar.gz
                          description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                        sha256:
                          description: The SHA-256 that the download must have. When omitted, any content is accepted.
                          type: string
                          maxLength: 71
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^(sha256:)?[0-9a-f]{64}$''')
                              message: must be 64 lower-case hexadecimal digits, as sha256sum prints them
                        directory:
                          description: The catalog's directory in the archive. When omitted, the whole archive.
                          type: string
                          minLength: 1
                          maxLength: 1000
                          x-kubernetes-validations:
                            - rule: '!self.matches(''(^|/)[.][.](/|$)'')'
                              message: must not have .. as a part
                        authSecret:
                          description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                        caConfigMap:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                              message: must be the name of an object in the controller's namespace, with no namespace before it
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        image:
                          type: string
                          minLength: 1
                          maxLength: 1000
                          description: If it is a saved image archive with several images, the name of the one to read.
                        pollInterval:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^([0-9]{1,6}(h|m|s))+$''')
                              message: must be a duration such as 30s, 10m or 1h30m
                            - rule: self.matches(r'''[1-9]''')
                              message: must be at least 1s; leave it out for no polling
                          description: How often to poll for new content, such as 10m or 1h30m. When omitted, the source is not polled.
                      required:
                        - url
                      x-kubernetes-validations:
                        - rule: '!has(self.pollInterval) || !has(self.sha256)'
                          message: pollInterval cannot be used with sha256, which allows no new content; remove one of them
                      description: A File-Based Catalog that a web server offers as one download.
                    configMaps:
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                                message: must be the name of an object in the controller's namespace, with no namespace before it
                            description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                          path:
                            description: The directory that its files go in. When omitted, the top of the catalog.
                            type: string
                            minLength: 1
                            maxLength: 1000
                            x-kubernetes-validations:
                              - rule: '!self.matches(''(^|/)[.][.](/|$)'')'
                                message: must not have .. as a part
                        required:
                          - name
                      description: ConfigMaps that hold the files of a File-Based Catalog. They are watched, so there is no polling.
                  required:
                    - type
                  x-kubernetes-validations:
                    - rule: self.type != 'image' || has(self.image)
                      message: image is required when type is image
                    - rule: self.type == 'image' || !has(self.image)
                      message: image must not be set unless type is image; a Catalog has exactly one source
                    - rule: self.type != 'git' || has(self.git)
                      message: git is required when type is git
                    - rule: self.type == 'git' || !has(self.git)
                      message: git must not be set unless type is git; a Catalog has exactly one source
                    - rule: self.type != 'http' || has(self.http)
                      message: http is required when type is http
                    - rule: self.type == 'http' || !has(self.http)
                      message: http must not be set unless type is http; a Catalog has exactly one source
                    - rule: self.type != 'configMaps' || has(self.configMaps)
                      message: configMaps is required when type is configMaps
                    - rule: self.type == 'configMaps' || !has(self.configMaps)
                      message: configMaps must not be set unless type is configMaps; a Catalog has exactly one source
                  description: Where the catalog comes from. Set exactly the member that type names.
                variablesFrom:
                  description: Values for {name} in the source's ref, repository, directory and url. When omitted, only {kube_major_version} and {kube_minor_version} are known.
                  type: object
                  properties:
                    configMap:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                          message: must be the name of an object in the controller's namespace, with no namespace before it
                      description: A ConfigMap in the controller's namespace; each key is a variable.
                  required:
                    - configMap
                packages:
                  description: Which packages to keep. The filter comes before the checks.
                  type: object
                  properties:
                    include:
                      description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 100
                    exclude:
                      description: Names or globs of the packages to drop, even when include names them.
                      maxItems: 256
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 100
                    headsOnly:
                      description: Keep only each channel's head, in the packages that have no bounds.
                      type: boolean
                    select:
                      description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 100
                            description: The package's name.
                          channels:
                            description: The channels to keep. When omitted or empty, all are kept.
                            maxItems: 16
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 100
                                  description: The channel's name.
                                minVersion:
                                  description: The lowest version to keep. When omitted, there is no lower bound.
                                  type: string
                                  maxLength: 64
                                  x-kubernetes-validations:
                                    - rule: self.matches(r'''^v?[0-9]+([.][0-9]+([.][0-9]+([-+][-+.0-9A-Za-z]+)?)?)?$''')
                                      message: must be a version in quotes, such as "2.4" or "2.4.1"
                                maxVersion:
                                  description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                  type: string
                                  maxLength: 64
                                  x-kubernetes-validations:
                                    - rule: self.matches(r'''^v?[0-9]+([.][0-9]+([.][0-9]+([-+][-+.0-9A-Za-z]+)?)?)?$''')
                                      message: must be a version in quotes, such as "2.4" or "2.4.1"
                              required:
                                - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                              - name
                          minVersion:
                            description: The lowest version to keep. When omitted, there is no lower bound.
                            type: string
                            maxLength: 64
                            x-kubernetes-validations:
                              - rule: self.matches(r'''^v?[0-9]+([.][0-9]+([.][0-9]+([-+][-+.0-9A-Za-z]+)?)?)?$''')
                                message: must be a version in quotes, such as "2.4" or "2.4.1"
                          maxVersion:
                            description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                            type: string
                            maxLength: 64
                            x-kubernetes-validations:
                              - rule: self.matches(r'''^v?[0-9]+([.][0-9]+([.][0-9]+([-+][-+.0-9A-Za-z]+)?)?)?$''')
                                message: must be a version in quotes, such as "2.4" or "2.4.1"
                          defaultChannel:
                            description: The default channel. Needed when the catalog's own is cut and several are left.
                            type: string
                            minLength: 1
                            maxLength: 100
                        required:
                          - name
                        x-kubernetes-validations:
                          - rule: '!(has(self.minVersion) || has(self.maxVersion)) || !has(self.channels) || self.channels.all(c, !has(c.minVersion) && !has(c.maxVersion))'
                            message: bounds may stand on a package or on its channels, not on both
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                validation:
                  default: Strict
                  description: Strict never publishes a revision with findings. Lenient publishes it and reports them.
                  type: string
                  enum:
                    - Strict
                    - Lenient
                publish:
                  description: When a new revision becomes the served one.
                  default: {}
                  type: object
                  properties:
                    policy:
                      description: Automatic publishes each new revision. Guarded holds one that removes a package or a channel, strands a version or harms an installed extension. Manual holds all, the first included. When omitted, Guarded with spec.olm, and otherwise Automatic.
                      type: string
                      enum:
                        - Automatic
                        - Guarded
                        - Manual
                    scope:
                      description: With Installed, and spec.olm or spec.catalogSource, Guarded holds only what harms an installed extension, and Manual only what affects one. When omitted, Installed if the policy is omitted too, and otherwise Catalog.
                      type: string
                      enum:
                        - Catalog
                        - Installed
                    approvedDigest:
                      description: The held revision that may be published. It covers no other, and is spent once that one is replaced.
                      type: string
                      maxLength: 71
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^sha256:[0-9a-f]{64}$''')
                          message: 'must be sha256: followed by 64 lower-case hexadecimal digits'
                    approvalRound:
                      description: To approve a digest anew whose approval is spent, raise this above status.approval.round. When omitted, 1.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    pinnedDigest:
                      description: Serve this kept revision, whatever the source says. Polling goes on.
                      type: string
                      maxLength: 71
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^sha256:[0-9a-f]{64}$''')
                          message: 'must be sha256: followed by 64 lower-case hexadecimal digits'
                    decision:
                      description: The record of the last approval or pin, which the CLI and the page write.
                      type: object
                      properties:
                        digest:
                          type: string
                          maxLength: 71
                          x-kubernetes-validations:
                            - rule: self.matches(r'''^sha256:[0-9a-f]{64}$''')
                              message: 'must be sha256: followed by 64 lower-case hexadecimal digits'
                          description: The approved or pinned revision. The record holds for no other.
                        action:
                          type: string
                          enum:
                            - Approve
                            - Pin
                            - Promote
                          description: What was decided.
                        user:
                          description: Who decided. The approvers component makes sure that it is the caller.
                          type: string
                          maxLength: 1000
                        at:
                          description: When.
                          type: string
                          format: date-time
                        reason:
                          description: Why, in their words.
                          type: string
                          maxLength: 1000
                        skipWindows:
                          description: Publish the approved revision though no window is open.
                          type: boolean
                        promotedFrom:
                          description: The context that had verified it.
                          type: string
                          maxLength: 1000
                        accepted:
                          description: The impact that they were shown.
                          type: object
                          properties:
                            verdict:
                              description: Only a harmless update goes out by itself.
                              type: string
                              enum:
                                - Harmless
                                - Harmful
                                - Unknown
                            affected:
                              type: integer
                              minimum: 0
                              description: How many ClusterExtensions and Subscriptions would get another plan.
                            harmed:
                              type: integer
                              minimum: 0
                              description: How many of those would be harmed.
                            harms:
                              description: The kinds of harm, such as CrdDeleted.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            names:
                              description: The first few of them, the harmed ones first. Never served over HTTP.
                              maxItems: 5
                              type: array
                              items:
                                type: string
                                maxLength: 320
                            catalogOnly:
                              description: Set when the verdict is from the catalog alone, with no look inside bundles.
                              type: boolean
                            incomplete:
                              description: Present when the impact cannot be worked out, and the counts may be too low.
                              type: object
                              properties:
                                message:
                                  type: string
                                  maxLength: 4096
                                  description: What could not be read.
                              required:
                                - message
                          required:
                            - affected
                            - harmed
                      required:
                        - digest
                        - action
                    minimumAge:
                      description: How long a revision must have been stored here before a policy publishes it, such as 72h. When omitted, no time.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^([0-9]{1,6}(h|m|s))+$''')
                          message: must be a duration such as 30m, 4h or 72h; there is no unit for days
                        - rule: self.matches(r'''[1-9]''')
                          message: must be at least 1s
                    windows:
                      description: When updates may go out, approved ones too. A first revision and a pin do not wait. When omitted or empty, always.
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        properties:
                          schedule:
                            type: string
                            maxLength: 200
                            x-kubernetes-validations:
                              - rule: self.matches(r'''^\s*(\S+\s+){4}\S+\s*$''')
                                message: must have the five fields of cron, as in "0 2 * * 6"
                            description: 'When it opens, as for a CronJob: "0 2 * * 6" is Saturdays at 02:00.'
                          duration:
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches(r'''^([0-9]{1,6}(h|m|s))+$''')
                                message: must be a duration such as 30m, 4h or 72h; there is no unit for days
                              - rule: self.matches(r'''[1-9]''')
                                message: must be at least 1s
                            description: How long it stays open, such as 4h.
                          timeZone:
                            description: The schedule's, such as Europe/Berlin. When omitted, UTC.
                            type: string
                            maxLength: 64
                        required:
                          - schedule
                          - duration
                    inspectBundles:
                      description: Whether an update's impact includes a look inside the bundles that it would install, which are pulled for that. When omitted, true.
                      type: boolean
                    bundlePullSecret:
                      description: A pull secret for those bundles, in the controller's namespace. It is tried before an image source's pullSecret and the install's.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                          message: must be the name of an object in the controller's namespace, with no namespace before it
                    historyLimit:
                      default: 3
                      description: How many earlier revisions to keep beside the served one.
                      type: integer
                      minimum: 0
                      maximum: 20
                readAccess:
                  description: Open lets anyone who reaches the Service read. RBAC needs a token that may get catalogs/content. When omitted, the install's --default-read-access or, without that, RBAC for what was fetched with credentials and has neither olm nor catalogSource, and otherwise Open.
                  type: string
                  enum:
                    - Open
                    - RBAC
                olm:
                  description: When present, the Catalog is offered to OLM v1 as a ClusterCatalog of the same name. It needs the olm-mirror or olm-v1 overlay, and Open reads.
                  type: object
                  properties:
                    priority:
                      default: 0
                      description: Breaks ties between catalogs that offer the same package; higher wins.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                catalogSource:
                  description: When present, the Catalog is offered to OLM v0 as a CatalogSource. It needs the olm-v0 overlay, and Open reads.
                  type: object
                  properties:
                    name:
                      description: What Subscriptions name as their source. When omitted, the Catalog's name.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                          message: must be the name of an object in the controller's namespace, with no namespace before it
                    namespace:
                      description: The one namespace that sees it. When omitted, OLM's global namespace, whose sources all see.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'''^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$''')
                          message: must be the name of an object in the controller's namespace, with no namespace before it
                    priority:
                      default: 0
                      description: Orders the catalogs that offer a dependency; higher wins.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    displayName:
                      description: What consoles call it.
                      type: string
                      maxLength: 256
                suspend:
                  description: Stop resolving and polling the source. What is served stays served.
                  type: boolean
              required:
                - source
              x-kubernetes-validations:
                - rule: '!has(self.olm) || !has(self.readAccess) || self.readAccess != ''RBAC'''
                  message: olm cannot be used with readAccess RBAC, because OLM sends no token; remove one of the two
                - rule: '!has(self.catalogSource) || !has(self.readAccess) || self.readAccess != ''RBAC'''
                  message: catalogSource cannot be used with readAccess RBAC, because OLM sends no token; remove one of the two
              description: What to fetch, and when to publish it.
            status:
              type: object
              properties:
                observedGeneration:
                  default: -1
                  description: The generation that this status describes; -1 before the first.
                  type: integer
                phase:
                  description: A summary for people.
                  type: string
                  enum:
                    - Pending
                    - Unpacking
                    - Unpacked
                    - Failing
                contentURL:
                  description: Every record of the served revision. It follows new revisions.
                  type: string
                  maxLength: 4096
                caBundle:
                  description: The PEM certificates that readers should trust.
                  type: string
                  maxLength: 65536
                resolvedSource:
                  description: The exact source of the served revision.
                  type: object
                  properties:
                    type:
                      type: string
                      enum:
                        - image
                        - git
                        - http
                        - configMaps
                      description: Which member of the source is set.
                    image:
                      type: object
                      properties:
                        ref:
                          type: string
                          maxLength: 1000
                          description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                        pullSecret:
                          description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                          type: string
                          maxLength: 253
                        directory:
                          description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                          type: string
                          minLength: 1
                          maxLength: 1000
                        caConfigMap:
                          type: string
                          maxLength: 253
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        insecureSkipTLSVerify:
                          description: Accept any certificate from the registry. Prefer caConfigMap.
                          type: boolean
                        plainHTTP:
                          description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                          type: boolean
                        verify:
                          description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                          type: object
                          properties:
                            publicKeySecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace that holds the key as cosign.pub.
                          required:
                            - publicKeySecret
                        tag:
                          description: The tag that semver chose.
                          type: string
                          maxLength: 128
                        withLogin:
                          description: Whether a pull secret or a credential helper had a login for it.
                          type: boolean
                        publicKeyDigest:
                          description: The SHA-256 of the public key that verify named, in DER.
                          type: string
                          maxLength: 71
                      required:
                        - ref
                    git:
                      type: object
                      properties:
                        repository:
                          type: string
                          maxLength: 1000
                          description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                        ref:
                          type: object
                          properties:
                            commit:
                              type: string
                              maxLength: 64
                              description: The commit's hash.
                          required:
                            - commit
                          description: What was read.
                        directory:
                          description: The catalog's directory in the repository. When omitted, the whole tree.
                          type: string
                          minLength: 1
                          maxLength: 1000
                        authSecret:
                          description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                          type: string
                          maxLength: 253
                        caConfigMap:
                          type: string
                          maxLength: 253
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        resolvedFrom:
                          description: The branch or tag that led to it, such as refs/heads/main.
                          type: string
                          maxLength: 300
                      required:
                        - repository
                        - ref
                      description: A git repository at one commit.
                    http:
                      type: object
                      properties:
                        url:
                          type: string
                          maxLength: 2048
                          description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                        sha256:
                          type: string
                          maxLength: 71
                          description: The SHA-256 of the download.
                        directory:
                          description: The catalog's directory in the archive. When omitted, the whole archive.
                          type: string
                          minLength: 1
                          maxLength: 1000
                        authSecret:
                          description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                          type: string
                          maxLength: 253
                        caConfigMap:
                          type: string
                          maxLength: 253
                          description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                        clientCertSecret:
                          type: string
                          maxLength: 253
                          description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                        image:
                          type: string
                          minLength: 1
                          maxLength: 1000
                          description: If it is a saved image archive with several images, the name of the one to read.
                        declared:
                          description: Whether the spec gave that hash, so that only a Job downloads.
                          type: boolean
                        etag:
                          description: The server's ETag, which makes a poll conditional.
                          type: string
                          maxLength: 256
                        lastModified:
                          description: The server's Last-Modified, which does the same where there is no ETag.
                          type: string
                          maxLength: 256
                      required:
                        - url
                        - sha256
                      description: A download, pinned to its hash.
                    configMaps:
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                          path:
                            description: The directory that its files go in. When omitted, the top of the catalog.
                            type: string
                            minLength: 1
                            maxLength: 1000
                          digest:
                            type: string
                            maxLength: 71
                            description: A hash of its keys and values.
                        required:
                          - name
                          - digest
                      description: ConfigMaps, each pinned to its content.
                  required:
                    - type
                revision:
                  description: The served revision.
                  type: object
                  properties:
                    digest:
                      type: string
                      maxLength: 71
                      description: The SHA-256 of the records, as api/v1/all serves them.
                    packages:
                      type: integer
                      minimum: 0
                      description: The number of packages.
                    bundles:
                      type: integer
                      minimum: 0
                      description: The number of bundles.
                    bytes:
                      type: integer
                      minimum: 0
                      description: The size of the records, uncompressed.
                    findings:
                      type: integer
                      minimum: 0
                      description: The number of rules broken; api/v1/findings lists them.
                    firstFindings:
                      description: The first few findings.
                      type: string
                      maxLength: 4096
                    warnings:
                      description: The first few warnings of the package filter. They block nothing.
                      type: string
                      maxLength: 4096
                    url:
                      type: string
                      maxLength: 4096
                      description: 'The base of this revision''s own routes: append /api/v1/all.'
                    image:
                      description: The same records as an image, by digest, in the service's own registry. A large one follows a moment later.
                      type: string
                      maxLength: 4096
                    key:
                      type: string
                      maxLength: 71
                      description: A hash of the exact source and the options that shape content.
                    resolvedSource:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - image
                            - git
                            - http
                            - configMaps
                          description: Which member of the source is set.
                        image:
                          type: object
                          properties:
                            ref:
                              type: string
                              maxLength: 1000
                              description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                            pullSecret:
                              description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                              type: string
                              maxLength: 253
                            directory:
                              description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            insecureSkipTLSVerify:
                              description: Accept any certificate from the registry. Prefer caConfigMap.
                              type: boolean
                            plainHTTP:
                              description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                              type: boolean
                            verify:
                              description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                              type: object
                              properties:
                                publicKeySecret:
                                  type: string
                                  maxLength: 253
                                  description: A Secret in the controller's namespace that holds the key as cosign.pub.
                              required:
                                - publicKeySecret
                            tag:
                              description: The tag that semver chose.
                              type: string
                              maxLength: 128
                            withLogin:
                              description: Whether a pull secret or a credential helper had a login for it.
                              type: boolean
                            publicKeyDigest:
                              description: The SHA-256 of the public key that verify named, in DER.
                              type: string
                              maxLength: 71
                          required:
                            - ref
                        git:
                          type: object
                          properties:
                            repository:
                              type: string
                              maxLength: 1000
                              description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                            ref:
                              type: object
                              properties:
                                commit:
                                  type: string
                                  maxLength: 64
                                  description: The commit's hash.
                              required:
                                - commit
                              description: What was read.
                            directory:
                              description: The catalog's directory in the repository. When omitted, the whole tree.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            resolvedFrom:
                              description: The branch or tag that led to it, such as refs/heads/main.
                              type: string
                              maxLength: 300
                          required:
                            - repository
                            - ref
                          description: A git repository at one commit.
                        http:
                          type: object
                          properties:
                            url:
                              type: string
                              maxLength: 2048
                              description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                            sha256:
                              type: string
                              maxLength: 71
                              description: The SHA-256 of the download.
                            directory:
                              description: The catalog's directory in the archive. When omitted, the whole archive.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            image:
                              type: string
                              minLength: 1
                              maxLength: 1000
                              description: If it is a saved image archive with several images, the name of the one to read.
                            declared:
                              description: Whether the spec gave that hash, so that only a Job downloads.
                              type: boolean
                            etag:
                              description: The server's ETag, which makes a poll conditional.
                              type: string
                              maxLength: 256
                            lastModified:
                              description: The server's Last-Modified, which does the same where there is no ETag.
                              type: string
                              maxLength: 256
                          required:
                            - url
                            - sha256
                          description: A download, pinned to its hash.
                        configMaps:
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                              path:
                                description: The directory that its files go in. When omitted, the top of the catalog.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              digest:
                                type: string
                                maxLength: 71
                                description: A hash of its keys and values.
                            required:
                              - name
                              - digest
                          description: ConfigMaps, each pinned to its content.
                      required:
                        - type
                      description: The source, pinned to one state of its content.
                    filter:
                      description: The package filter that was applied.
                      type: object
                      properties:
                        include:
                          description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        exclude:
                          description: Names or globs of the packages to drop, even when include names them.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        headsOnly:
                          description: Keep only each channel's head, in the packages that have no bounds.
                          type: boolean
                        select:
                          description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                          maxItems: 256
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 100
                                description: The package's name.
                              channels:
                                description: The channels to keep. When omitted or empty, all are kept.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                      minLength: 1
                                      maxLength: 100
                                      description: The channel's name.
                                    minVersion:
                                      description: The lowest version to keep. When omitted, there is no lower bound.
                                      type: string
                                      maxLength: 64
                                    maxVersion:
                                      description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                      type: string
                                      maxLength: 64
                                  required:
                                    - name
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys:
                                  - name
                              minVersion:
                                description: The lowest version to keep. When omitted, there is no lower bound.
                                type: string
                                maxLength: 64
                              maxVersion:
                                description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                type: string
                                maxLength: 64
                              defaultChannel:
                                description: The default channel. Needed when the catalog's own is cut and several are left.
                                type: string
                                minLength: 1
                                maxLength: 100
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                    request:
                      type: string
                      maxLength: 71
                      description: A hash of the source and the filter, as the spec had them when they led here.
                    storedAt:
                      description: When this cluster first stored it. Its age counts from then.
                      type: string
                      format: date-time
                    changes:
                      description: In short, how it differs from the revision that was served before it.
                      type: string
                      maxLength: 4096
                    publishedAt:
                      type: string
                      format: date-time
                      description: When it became the served revision.
                    publication:
                      description: How it went out.
                      type: object
                      properties:
                        how:
                          type: string
                          enum:
                            - Policy
                            - Approval
                            - Pin
                            - Promotion
                          description: What let it out.
                        user:
                          description: Who decided, as spec.publish.decision says. Never served over HTTP.
                          type: string
                          maxLength: 4096
                        isClaimed:
                          description: Set where no admission policy has checked that name.
                          type: boolean
                        manager:
                          description: With no user, the field manager that made the edit. Never served over HTTP.
                          type: string
                          maxLength: 4096
                        decidedAt:
                          description: When they decided.
                          type: string
                          format: date-time
                        comment:
                          description: The reason that they gave. Never served over HTTP.
                          type: string
                          maxLength: 4096
                        promotedFrom:
                          description: The context that had verified it. Never served over HTTP.
                          type: string
                          maxLength: 4096
                        accepted:
                          description: The impact that was accepted with it.
                          type: object
                          properties:
                            verdict:
                              description: Only a harmless update goes out by itself.
                              type: string
                              enum:
                                - Harmless
                                - Harmful
                                - Unknown
                            affected:
                              type: integer
                              minimum: 0
                              description: How many ClusterExtensions and Subscriptions would get another plan.
                            harmed:
                              type: integer
                              minimum: 0
                              description: How many of those would be harmed.
                            harms:
                              description: The kinds of harm, such as CrdDeleted.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            names:
                              description: The first few of them, the harmed ones first. Never served over HTTP.
                              maxItems: 5
                              type: array
                              items:
                                type: string
                                maxLength: 320
                            catalogOnly:
                              description: Set when the verdict is from the catalog alone, with no look inside bundles.
                              type: boolean
                            incomplete:
                              description: Present when the impact cannot be worked out, and the counts may be too low.
                              type: object
                              properties:
                                message:
                                  type: string
                                  maxLength: 4096
                                  description: What could not be read.
                              required:
                                - message
                          required:
                            - affected
                            - harmed
                      required:
                        - how
                    verified:
                      description: Set once its rollout has succeeded, until it is rolled back from.
                      type: boolean
                  required:
                    - digest
                    - packages
                    - bundles
                    - bytes
                    - findings
                    - url
                    - key
                    - resolvedSource
                    - request
                    - publishedAt
                proposed:
                  description: A newer revision that is stored and readable, but not served.
                  type: object
                  properties:
                    digest:
                      type: string
                      maxLength: 71
                      description: The SHA-256 of the records, as api/v1/all serves them.
                    packages:
                      type: integer
                      minimum: 0
                      description: The number of packages.
                    bundles:
                      type: integer
                      minimum: 0
                      description: The number of bundles.
                    bytes:
                      type: integer
                      minimum: 0
                      description: The size of the records, uncompressed.
                    findings:
                      type: integer
                      minimum: 0
                      description: The number of rules broken; api/v1/findings lists them.
                    firstFindings:
                      description: The first few findings.
                      type: string
                      maxLength: 4096
                    warnings:
                      description: The first few warnings of the package filter. They block nothing.
                      type: string
                      maxLength: 4096
                    url:
                      type: string
                      maxLength: 4096
                      description: 'The base of this revision''s own routes: append /api/v1/all.'
                    image:
                      description: The same records as an image, by digest, in the service's own registry. A large one follows a moment later.
                      type: string
                      maxLength: 4096
                    key:
                      type: string
                      maxLength: 71
                      description: A hash of the exact source and the options that shape content.
                    resolvedSource:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - image
                            - git
                            - http
                            - configMaps
                          description: Which member of the source is set.
                        image:
                          type: object
                          properties:
                            ref:
                              type: string
                              maxLength: 1000
                              description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                            pullSecret:
                              description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                              type: string
                              maxLength: 253
                            directory:
                              description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            insecureSkipTLSVerify:
                              description: Accept any certificate from the registry. Prefer caConfigMap.
                              type: boolean
                            plainHTTP:
                              description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                              type: boolean
                            verify:
                              description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                              type: object
                              properties:
                                publicKeySecret:
                                  type: string
                                  maxLength: 253
                                  description: A Secret in the controller's namespace that holds the key as cosign.pub.
                              required:
                                - publicKeySecret
                            tag:
                              description: The tag that semver chose.
                              type: string
                              maxLength: 128
                            withLogin:
                              description: Whether a pull secret or a credential helper had a login for it.
                              type: boolean
                            publicKeyDigest:
                              description: The SHA-256 of the public key that verify named, in DER.
                              type: string
                              maxLength: 71
                          required:
                            - ref
                        git:
                          type: object
                          properties:
                            repository:
                              type: string
                              maxLength: 1000
                              description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                            ref:
                              type: object
                              properties:
                                commit:
                                  type: string
                                  maxLength: 64
                                  description: The commit's hash.
                              required:
                                - commit
                              description: What was read.
                            directory:
                              description: The catalog's directory in the repository. When omitted, the whole tree.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            resolvedFrom:
                              description: The branch or tag that led to it, such as refs/heads/main.
                              type: string
                              maxLength: 300
                          required:
                            - repository
                            - ref
                          description: A git repository at one commit.
                        http:
                          type: object
                          properties:
                            url:
                              type: string
                              maxLength: 2048
                              description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                            sha256:
                              type: string
                              maxLength: 71
                              description: The SHA-256 of the download.
                            directory:
                              description: The catalog's directory in the archive. When omitted, the whole archive.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            image:
                              type: string
                              minLength: 1
                              maxLength: 1000
                              description: If it is a saved image archive with several images, the name of the one to read.
                            declared:
                              description: Whether the spec gave that hash, so that only a Job downloads.
                              type: boolean
                            etag:
                              description: The server's ETag, which makes a poll conditional.
                              type: string
                              maxLength: 256
                            lastModified:
                              description: The server's Last-Modified, which does the same where there is no ETag.
                              type: string
                              maxLength: 256
                          required:
                            - url
                            - sha256
                          description: A download, pinned to its hash.
                        configMaps:
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                              path:
                                description: The directory that its files go in. When omitted, the top of the catalog.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              digest:
                                type: string
                                maxLength: 71
                                description: A hash of its keys and values.
                            required:
                              - name
                              - digest
                          description: ConfigMaps, each pinned to its content.
                      required:
                        - type
                      description: The source, pinned to one state of its content.
                    filter:
                      description: The package filter that was applied.
                      type: object
                      properties:
                        include:
                          description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        exclude:
                          description: Names or globs of the packages to drop, even when include names them.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        headsOnly:
                          description: Keep only each channel's head, in the packages that have no bounds.
                          type: boolean
                        select:
                          description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                          maxItems: 256
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 100
                                description: The package's name.
                              channels:
                                description: The channels to keep. When omitted or empty, all are kept.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                      minLength: 1
                                      maxLength: 100
                                      description: The channel's name.
                                    minVersion:
                                      description: The lowest version to keep. When omitted, there is no lower bound.
                                      type: string
                                      maxLength: 64
                                    maxVersion:
                                      description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                      type: string
                                      maxLength: 64
                                  required:
                                    - name
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys:
                                  - name
                              minVersion:
                                description: The lowest version to keep. When omitted, there is no lower bound.
                                type: string
                                maxLength: 64
                              maxVersion:
                                description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                type: string
                                maxLength: 64
                              defaultChannel:
                                description: The default channel. Needed when the catalog's own is cut and several are left.
                                type: string
                                minLength: 1
                                maxLength: 100
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                    request:
                      type: string
                      maxLength: 71
                      description: A hash of the source and the filter, as the spec had them when they led here.
                    storedAt:
                      description: When this cluster first stored it. Its age counts from then.
                      type: string
                      format: date-time
                    changes:
                      description: In short, how it differs from the revision that was served before it.
                      type: string
                      maxLength: 4096
                    reason:
                      type: string
                      enum:
                        - AwaitingApproval
                        - InvalidCatalog
                        - Pinned
                        - Suspended
                        - Restoring
                        - ReplicationFailed
                        - Soaking
                        - AwaitingWindow
                        - InvalidWindow
                        - Overtaken
                      description: Why it is not served.
                    message:
                      type: string
                      maxLength: 4096
                      description: The same in a sentence, with what would publish it.
                    until:
                      description: When the wait for its age or for a window ends.
                      type: string
                      format: date-time
                    heldAt:
                      description: Since when some revision has been held, with no break.
                      type: string
                      format: date-time
                    impact:
                      description: What it would do to installed extensions, if the Catalog reaches OLM.
                      type: object
                      properties:
                        verdict:
                          description: Only a harmless update goes out by itself.
                          type: string
                          enum:
                            - Harmless
                            - Harmful
                            - Unknown
                        affected:
                          type: integer
                          minimum: 0
                          description: How many ClusterExtensions and Subscriptions would get another plan.
                        harmed:
                          type: integer
                          minimum: 0
                          description: How many of those would be harmed.
                        harms:
                          description: The kinds of harm, such as CrdDeleted.
                          maxItems: 32
                          type: array
                          items:
                            type: string
                            maxLength: 64
                        names:
                          description: The first few of them, the harmed ones first. Never served over HTTP.
                          maxItems: 5
                          type: array
                          items:
                            type: string
                            maxLength: 320
                        catalogOnly:
                          description: Set when the verdict is from the catalog alone, with no look inside bundles.
                          type: boolean
                        incomplete:
                          description: Present when the impact cannot be worked out, and the counts may be too low.
                          type: object
                          properties:
                            message:
                              type: string
                              maxLength: 4096
                              description: What could not be read.
                          required:
                            - message
                      required:
                        - affected
                        - harmed
                    harm:
                      description: Present while it is held for harm, which ends only on proof or an approval.
                      type: object
                      properties:
                        names:
                          description: The extensions that must be gone, or resolve without harm. Never served over HTTP.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            maxLength: 320
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: The Catalog's labels when the harm was seen.
                        priority:
                          description: Its spec.olm.priority then.
                          type: integer
                          minimum: -2147483648
                          maximum: 2147483647
                        catalogSource:
                          description: The name, namespace and priority of its spec.catalogSource then.
                          type: string
                          maxLength: 4096
                        needsApproval:
                          description: Set when only an approval ends the hold, as after an edit of any of these.
                          type: boolean
                      required:
                        - labels
                  required:
                    - digest
                    - packages
                    - bundles
                    - bytes
                    - findings
                    - url
                    - key
                    - resolvedSource
                    - request
                    - reason
                    - message
                overtaken:
                  description: Revisions that were proposed before it, newest first. One may still be approved, or come of age.
                  maxItems: 10
                  type: array
                  items:
                    type: object
                    properties:
                      digest:
                        type: string
                        maxLength: 71
                        description: The SHA-256 of the records, as api/v1/all serves them.
                      packages:
                        type: integer
                        minimum: 0
                        description: The number of packages.
                      bundles:
                        type: integer
                        minimum: 0
                        description: The number of bundles.
                      bytes:
                        type: integer
                        minimum: 0
                        description: The size of the records, uncompressed.
                      findings:
                        type: integer
                        minimum: 0
                        description: The number of rules broken; api/v1/findings lists them.
                      firstFindings:
                        description: The first few findings.
                        type: string
                        maxLength: 4096
                      warnings:
                        description: The first few warnings of the package filter. They block nothing.
                        type: string
                        maxLength: 4096
                      url:
                        type: string
                        maxLength: 4096
                        description: 'The base of this revision''s own routes: append /api/v1/all.'
                      image:
                        description: The same records as an image, by digest, in the service's own registry. A large one follows a moment later.
                        type: string
                        maxLength: 4096
                      key:
                        type: string
                        maxLength: 71
                        description: A hash of the exact source and the options that shape content.
                      resolvedSource:
                        type: object
                        properties:
                          type:
                            type: string
                            enum:
                              - image
                              - git
                              - http
                              - configMaps
                            description: Which member of the source is set.
                          image:
                            type: object
                            properties:
                              ref:
                                type: string
                                maxLength: 1000
                                description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                              pullSecret:
                                description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                                type: string
                                maxLength: 253
                              directory:
                                description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              insecureSkipTLSVerify:
                                description: Accept any certificate from the registry. Prefer caConfigMap.
                                type: boolean
                              plainHTTP:
                                description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                                type: boolean
                              verify:
                                description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                                type: object
                                properties:
                                  publicKeySecret:
                                    type: string
                                    maxLength: 253
                                    description: A Secret in the controller's namespace that holds the key as cosign.pub.
                                required:
                                  - publicKeySecret
                              tag:
                                description: The tag that semver chose.
                                type: string
                                maxLength: 128
                              withLogin:
                                description: Whether a pull secret or a credential helper had a login for it.
                                type: boolean
                              publicKeyDigest:
                                description: The SHA-256 of the public key that verify named, in DER.
                                type: string
                                maxLength: 71
                            required:
                              - ref
                          git:
                            type: object
                            properties:
                              repository:
                                type: string
                                maxLength: 1000
                                description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                              ref:
                                type: object
                                properties:
                                  commit:
                                    type: string
                                    maxLength: 64
                                    description: The commit's hash.
                                required:
                                  - commit
                                description: What was read.
                              directory:
                                description: The catalog's directory in the repository. When omitted, the whole tree.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              authSecret:
                                description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                                type: string
                                maxLength: 253
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              resolvedFrom:
                                description: The branch or tag that led to it, such as refs/heads/main.
                                type: string
                                maxLength: 300
                            required:
                              - repository
                              - ref
                            description: A git repository at one commit.
                          http:
                            type: object
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                              sha256:
                                type: string
                                maxLength: 71
                                description: The SHA-256 of the download.
                              directory:
                                description: The catalog's directory in the archive. When omitted, the whole archive.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              authSecret:
                                description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                                type: string
                                maxLength: 253
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              image:
                                type: string
                                minLength: 1
                                maxLength: 1000
                                description: If it is a saved image archive with several images, the name of the one to read.
                              declared:
                                description: Whether the spec gave that hash, so that only a Job downloads.
                                type: boolean
                              etag:
                                description: The server's ETag, which makes a poll conditional.
                                type: string
                                maxLength: 256
                              lastModified:
                                description: The server's Last-Modified, which does the same where there is no ETag.
                                type: string
                                maxLength: 256
                            required:
                              - url
                              - sha256
                            description: A download, pinned to its hash.
                          configMaps:
                            maxItems: 64
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                                path:
                                  description: The directory that its files go in. When omitted, the top of the catalog.
                                  type: string
                                  minLength: 1
                                  maxLength: 1000
                                digest:
                                  type: string
                                  maxLength: 71
                                  description: A hash of its keys and values.
                              required:
                                - name
                                - digest
                            description: ConfigMaps, each pinned to its content.
                        required:
                          - type
                        description: The source, pinned to one state of its content.
                      filter:
                        description: The package filter that was applied.
                        type: object
                        properties:
                          include:
                            description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 100
                          exclude:
                            description: Names or globs of the packages to drop, even when include names them.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 100
                          headsOnly:
                            description: Keep only each channel's head, in the packages that have no bounds.
                            type: boolean
                          select:
                            description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                            maxItems: 256
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 100
                                  description: The package's name.
                                channels:
                                  description: The channels to keep. When omitted or empty, all are kept.
                                  maxItems: 16
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        maxLength: 100
                                        description: The channel's name.
                                      minVersion:
                                        description: The lowest version to keep. When omitted, there is no lower bound.
                                        type: string
                                        maxLength: 64
                                      maxVersion:
                                        description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                        type: string
                                        maxLength: 64
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                minVersion:
                                  description: The lowest version to keep. When omitted, there is no lower bound.
                                  type: string
                                  maxLength: 64
                                maxVersion:
                                  description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                  type: string
                                  maxLength: 64
                                defaultChannel:
                                  description: The default channel. Needed when the catalog's own is cut and several are left.
                                  type: string
                                  minLength: 1
                                  maxLength: 100
                              required:
                                - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                              - name
                      request:
                        type: string
                        maxLength: 71
                        description: A hash of the source and the filter, as the spec had them when they led here.
                      storedAt:
                        description: When this cluster first stored it. Its age counts from then.
                        type: string
                        format: date-time
                      changes:
                        description: In short, how it differs from the revision that was served before it.
                        type: string
                        maxLength: 4096
                      reason:
                        type: string
                        enum:
                          - AwaitingApproval
                          - InvalidCatalog
                          - Pinned
                          - Suspended
                          - Restoring
                          - ReplicationFailed
                          - Soaking
                          - AwaitingWindow
                          - InvalidWindow
                          - Overtaken
                        description: Why it is not served.
                      message:
                        type: string
                        maxLength: 4096
                        description: The same in a sentence, with what would publish it.
                      until:
                        description: When the wait for its age or for a window ends.
                        type: string
                        format: date-time
                      heldAt:
                        description: Since when some revision has been held, with no break.
                        type: string
                        format: date-time
                      impact:
                        description: What it would do to installed extensions, if the Catalog reaches OLM.
                        type: object
                        properties:
                          verdict:
                            description: Only a harmless update goes out by itself.
                            type: string
                            enum:
                              - Harmless
                              - Harmful
                              - Unknown
                          affected:
                            type: integer
                            minimum: 0
                            description: How many ClusterExtensions and Subscriptions would get another plan.
                          harmed:
                            type: integer
                            minimum: 0
                            description: How many of those would be harmed.
                          harms:
                            description: The kinds of harm, such as CrdDeleted.
                            maxItems: 32
                            type: array
                            items:
                              type: string
                              maxLength: 64
                          names:
                            description: The first few of them, the harmed ones first. Never served over HTTP.
                            maxItems: 5
                            type: array
                            items:
                              type: string
                              maxLength: 320
                          catalogOnly:
                            description: Set when the verdict is from the catalog alone, with no look inside bundles.
                            type: boolean
                          incomplete:
                            description: Present when the impact cannot be worked out, and the counts may be too low.
                            type: object
                            properties:
                              message:
                                type: string
                                maxLength: 4096
                                description: What could not be read.
                            required:
                              - message
                        required:
                          - affected
                          - harmed
                      harm:
                        description: Present while it is held for harm, which ends only on proof or an approval.
                        type: object
                        properties:
                          names:
                            description: The extensions that must be gone, or resolve without harm. Never served over HTTP.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 320
                          labels:
                            type: object
                            additionalProperties:
                              type: string
                            description: The Catalog's labels when the harm was seen.
                          priority:
                            description: Its spec.olm.priority then.
                            type: integer
                            minimum: -2147483648
                            maximum: 2147483647
                          catalogSource:
                            description: The name, namespace and priority of its spec.catalogSource then.
                            type: string
                            maxLength: 4096
                          needsApproval:
                            description: Set when only an approval ends the hold, as after an edit of any of these.
                            type: boolean
                        required:
                          - labels
                      missing:
                        description: Set while no replica has a sound copy. It is unpacked again, or dropped if its source no longer has it.
                        type: boolean
                    required:
                      - digest
                      - packages
                      - bundles
                      - bytes
                      - findings
                      - url
                      - key
                      - resolvedSource
                      - request
                      - reason
                      - message
                rollout:
                  description: How the extensions have fared since the last publication.
                  type: object
                  properties:
                    digest:
                      type: string
                      maxLength: 71
                      description: The revision that it is of.
                    arrived:
                      type: integer
                      minimum: 0
                      description: How many affected extensions have settled.
                    progressing:
                      type: integer
                      minimum: 0
                      description: How many are on their way.
                    stuck:
                      type: integer
                      minimum: 0
                      description: How many have an error.
                    rolledOutAt:
                      description: When all had arrived. It is not followed further.
                      type: string
                      format: date-time
                    extensions:
                      description: The affected extensions, the stuck ones first. Never served over HTTP.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            maxLength: 320
                            description: The ClusterExtension, or a Subscription as NAMESPACE/NAME.
                          from:
                            description: The version that it ran at the publication.
                            type: string
                            maxLength: 256
                          predicted:
                            description: The version at the end of its plan then, or how that plan failed.
                            type: string
                            maxLength: 256
                          actual:
                            description: The version that it runs.
                            type: string
                            maxLength: 256
                          state:
                            type: string
                            enum:
                              - Arrived
                              - Progressing
                              - Stuck
                            description: How it stands.
                          message:
                            description: For the first few that are stuck, OLM's own error.
                            type: string
                            maxLength: 4096
                        required:
                          - name
                          - state
                  required:
                    - digest
                    - arrived
                    - progressing
                    - stuck
                shortDigest:
                  description: The first 12 digits of the served revision's digest.
                  type: string
                  maxLength: 71
                history:
                  description: Earlier revisions, newest first.
                  maxItems: 22
                  type: array
                  items:
                    type: object
                    properties:
                      digest:
                        type: string
                        maxLength: 71
                        description: The SHA-256 of the records, as api/v1/all serves them.
                      packages:
                        type: integer
                        minimum: 0
                        description: The number of packages.
                      bundles:
                        type: integer
                        minimum: 0
                        description: The number of bundles.
                      bytes:
                        type: integer
                        minimum: 0
                        description: The size of the records, uncompressed.
                      findings:
                        type: integer
                        minimum: 0
                        description: The number of rules broken; api/v1/findings lists them.
                      firstFindings:
                        description: The first few findings.
                        type: string
                        maxLength: 4096
                      warnings:
                        description: The first few warnings of the package filter. They block nothing.
                        type: string
                        maxLength: 4096
                      url:
                        type: string
                        maxLength: 4096
                        description: 'The base of this revision''s own routes: append /api/v1/all.'
                      image:
                        description: The same records as an image, by digest, in the service's own registry. A large one follows a moment later.
                        type: string
                        maxLength: 4096
                      key:
                        type: string
                        maxLength: 71
                        description: A hash of the exact source and the options that shape content.
                      resolvedSource:
                        type: object
                        properties:
                          type:
                            type: string
                            enum:
                              - image
                              - git
                              - http
                              - configMaps
                            description: Which member of the source is set.
                          image:
                            type: object
                            properties:
                              ref:
                                type: string
                                maxLength: 1000
                                description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                              pullSecret:
                                description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                                type: string
                                maxLength: 253
                              directory:
                                description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              insecureSkipTLSVerify:
                                description: Accept any certificate from the registry. Prefer caConfigMap.
                                type: boolean
                              plainHTTP:
                                description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                                type: boolean
                              verify:
                                description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                                type: object
                                properties:
                                  publicKeySecret:
                                    type: string
                                    maxLength: 253
                                    description: A Secret in the controller's namespace that holds the key as cosign.pub.
                                required:
                                  - publicKeySecret
                              tag:
                                description: The tag that semver chose.
                                type: string
                                maxLength: 128
                              withLogin:
                                description: Whether a pull secret or a credential helper had a login for it.
                                type: boolean
                              publicKeyDigest:
                                description: The SHA-256 of the public key that verify named, in DER.
                                type: string
                                maxLength: 71
                            required:
                              - ref
                          git:
                            type: object
                            properties:
                              repository:
                                type: string
                                maxLength: 1000
                                description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                              ref:
                                type: object
                                properties:
                                  commit:
                                    type: string
                                    maxLength: 64
                                    description: The commit's hash.
                                required:
                                  - commit
                                description: What was read.
                              directory:
                                description: The catalog's directory in the repository. When omitted, the whole tree.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              authSecret:
                                description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                                type: string
                                maxLength: 253
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              resolvedFrom:
                                description: The branch or tag that led to it, such as refs/heads/main.
                                type: string
                                maxLength: 300
                            required:
                              - repository
                              - ref
                            description: A git repository at one commit.
                          http:
                            type: object
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                              sha256:
                                type: string
                                maxLength: 71
                                description: The SHA-256 of the download.
                              directory:
                                description: The catalog's directory in the archive. When omitted, the whole archive.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              authSecret:
                                description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                                type: string
                                maxLength: 253
                              caConfigMap:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                              clientCertSecret:
                                type: string
                                maxLength: 253
                                description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                              image:
                                type: string
                                minLength: 1
                                maxLength: 1000
                                description: If it is a saved image archive with several images, the name of the one to read.
                              declared:
                                description: Whether the spec gave that hash, so that only a Job downloads.
                                type: boolean
                              etag:
                                description: The server's ETag, which makes a poll conditional.
                                type: string
                                maxLength: 256
                              lastModified:
                                description: The server's Last-Modified, which does the same where there is no ETag.
                                type: string
                                maxLength: 256
                            required:
                              - url
                              - sha256
                            description: A download, pinned to its hash.
                          configMaps:
                            maxItems: 64
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  maxLength: 253
                                  description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                                path:
                                  description: The directory that its files go in. When omitted, the top of the catalog.
                                  type: string
                                  minLength: 1
                                  maxLength: 1000
                                digest:
                                  type: string
                                  maxLength: 71
                                  description: A hash of its keys and values.
                              required:
                                - name
                                - digest
                            description: ConfigMaps, each pinned to its content.
                        required:
                          - type
                        description: The source, pinned to one state of its content.
                      filter:
                        description: The package filter that was applied.
                        type: object
                        properties:
                          include:
                            description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 100
                          exclude:
                            description: Names or globs of the packages to drop, even when include names them.
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 100
                          headsOnly:
                            description: Keep only each channel's head, in the packages that have no bounds.
                            type: boolean
                          select:
                            description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                            maxItems: 256
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  minLength: 1
                                  maxLength: 100
                                  description: The package's name.
                                channels:
                                  description: The channels to keep. When omitted or empty, all are kept.
                                  maxItems: 16
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        maxLength: 100
                                        description: The channel's name.
                                      minVersion:
                                        description: The lowest version to keep. When omitted, there is no lower bound.
                                        type: string
                                        maxLength: 64
                                      maxVersion:
                                        description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                        type: string
                                        maxLength: 64
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                minVersion:
                                  description: The lowest version to keep. When omitted, there is no lower bound.
                                  type: string
                                  maxLength: 64
                                maxVersion:
                                  description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                  type: string
                                  maxLength: 64
                                defaultChannel:
                                  description: The default channel. Needed when the catalog's own is cut and several are left.
                                  type: string
                                  minLength: 1
                                  maxLength: 100
                              required:
                                - name
                            x-kubernetes-list-type: map
                            x-kubernetes-list-map-keys:
                              - name
                      request:
                        type: string
                        maxLength: 71
                        description: A hash of the source and the filter, as the spec had them when they led here.
                      storedAt:
                        description: When this cluster first stored it. Its age counts from then.
                        type: string
                        format: date-time
                      changes:
                        description: In short, how it differs from the revision that was served before it.
                        type: string
                        maxLength: 4096
                      publishedAt:
                        type: string
                        format: date-time
                        description: When it became the served revision.
                      publication:
                        description: How it went out.
                        type: object
                        properties:
                          how:
                            type: string
                            enum:
                              - Policy
                              - Approval
                              - Pin
                              - Promotion
                            description: What let it out.
                          user:
                            description: Who decided, as spec.publish.decision says. Never served over HTTP.
                            type: string
                            maxLength: 4096
                          isClaimed:
                            description: Set where no admission policy has checked that name.
                            type: boolean
                          manager:
                            description: With no user, the field manager that made the edit. Never served over HTTP.
                            type: string
                            maxLength: 4096
                          decidedAt:
                            description: When they decided.
                            type: string
                            format: date-time
                          comment:
                            description: The reason that they gave. Never served over HTTP.
                            type: string
                            maxLength: 4096
                          promotedFrom:
                            description: The context that had verified it. Never served over HTTP.
                            type: string
                            maxLength: 4096
                          accepted:
                            description: The impact that was accepted with it.
                            type: object
                            properties:
                              verdict:
                                description: Only a harmless update goes out by itself.
                                type: string
                                enum:
                                  - Harmless
                                  - Harmful
                                  - Unknown
                              affected:
                                type: integer
                                minimum: 0
                                description: How many ClusterExtensions and Subscriptions would get another plan.
                              harmed:
                                type: integer
                                minimum: 0
                                description: How many of those would be harmed.
                              harms:
                                description: The kinds of harm, such as CrdDeleted.
                                maxItems: 32
                                type: array
                                items:
                                  type: string
                                  maxLength: 64
                              names:
                                description: The first few of them, the harmed ones first. Never served over HTTP.
                                maxItems: 5
                                type: array
                                items:
                                  type: string
                                  maxLength: 320
                              catalogOnly:
                                description: Set when the verdict is from the catalog alone, with no look inside bundles.
                                type: boolean
                              incomplete:
                                description: Present when the impact cannot be worked out, and the counts may be too low.
                                type: object
                                properties:
                                  message:
                                    type: string
                                    maxLength: 4096
                                    description: What could not be read.
                                required:
                                  - message
                            required:
                              - affected
                              - harmed
                        required:
                          - how
                      verified:
                        description: Set once its rollout has succeeded, until it is rolled back from.
                        type: boolean
                      missing:
                        description: Set while no replica has a sound copy. It is unpacked again, or dropped if its source no longer has it.
                        type: boolean
                      sameFilterAs:
                        description: 'Only in a status that would be too large otherwise: in place of a long filter, the key of the kept revision that shows it.'
                        type: string
                        maxLength: 71
                    required:
                      - digest
                      - packages
                      - bundles
                      - bytes
                      - findings
                      - url
                      - key
                      - resolvedSource
                      - request
                      - publishedAt
                approval:
                  description: What became of approvals. Each is for one publication.
                  type: object
                  properties:
                    state:
                      description: How spec.publish.approvedDigest stands. Absent when there is none.
                      type: string
                      enum:
                        - Served
                        - Pending
                        - Spent
                        - NotFound
                    message:
                      description: The same in a sentence.
                      type: string
                      maxLength: 4096
                    used:
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 71
                      description: The digests that were served under an approval, the latest first.
                    round:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      description: The highest approvalRound among those approvals.
                  required:
                    - used
                    - round
                offering:
                  description: Whether the served revision may become a ClusterCatalog or a CatalogSource. Absent under the policy Automatic.
                  type: object
                  properties:
                    digest:
                      type: string
                      maxLength: 71
                      description: The served revision.
                    replaces:
                      description: The image that a ClusterCatalog of this name serves, until it is this Catalog's.
                      type: string
                      maxLength: 4096
                    catalogSource:
                      description: The CatalogSource that it was judged as, and the one that this replaces.
                      type: string
                      maxLength: 4096
                    withoutMirror:
                      description: Set when it was judged with no spec.olm.
                      type: boolean
                    approved:
                      description: Whether an approval or a pin has cleared it.
                      type: boolean
                    unchecked:
                      description: Set where ClusterExtensions are not a resource, so that none can be harmed.
                      type: boolean
                    message:
                      description: Why it is kept from OLM. Absent when OLM may have it.
                      type: string
                      maxLength: 4096
                    impact:
                      description: What it would do to installed extensions, while it is kept from OLM.
                      type: object
                      properties:
                        verdict:
                          description: Only a harmless update goes out by itself.
                          type: string
                          enum:
                            - Harmless
                            - Harmful
                            - Unknown
                        affected:
                          type: integer
                          minimum: 0
                          description: How many ClusterExtensions and Subscriptions would get another plan.
                        harmed:
                          type: integer
                          minimum: 0
                          description: How many of those would be harmed.
                        harms:
                          description: The kinds of harm, such as CrdDeleted.
                          maxItems: 32
                          type: array
                          items:
                            type: string
                            maxLength: 64
                        names:
                          description: The first few of them, the harmed ones first. Never served over HTTP.
                          maxItems: 5
                          type: array
                          items:
                            type: string
                            maxLength: 320
                        catalogOnly:
                          description: Set when the verdict is from the catalog alone, with no look inside bundles.
                          type: boolean
                        incomplete:
                          description: Present when the impact cannot be worked out, and the counts may be too low.
                          type: object
                          properties:
                            message:
                              type: string
                              maxLength: 4096
                              description: What could not be read.
                          required:
                            - message
                      required:
                        - affected
                        - harmed
                    harm:
                      description: Present while it is kept from OLM for harm.
                      type: object
                      properties:
                        names:
                          description: The extensions that must be gone, or resolve without harm. Never served over HTTP.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            maxLength: 320
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: The Catalog's labels when the harm was seen.
                        priority:
                          description: Its spec.olm.priority then.
                          type: integer
                          minimum: -2147483648
                          maximum: 2147483647
                        catalogSource:
                          description: The name, namespace and priority of its spec.catalogSource then.
                          type: string
                          maxLength: 4096
                        needsApproval:
                          description: Set when only an approval ends the hold, as after an edit of any of these.
                          type: boolean
                      required:
                        - labels
                  required:
                    - digest
                catalogSource:
                  description: With spec.catalogSource, the NAMESPACE/NAME that Subscriptions name.
                  type: string
                  maxLength: 4096
                resolution:
                  description: The outcome of resolving the source last time.
                  type: object
                  properties:
                    request:
                      type: string
                      maxLength: 71
                      description: A hash of the source and the filter.
                    inputs:
                      type: string
                      maxLength: 71
                      description: A hash of the request, the objects that it refers to and the refresh annotation.
                    basis:
                      description: The same without credentials, which matter only after a failure.
                      type: string
                      maxLength: 71
                    failure:
                      description: Why the source could not be resolved.
                      type: object
                      properties:
                        reason:
                          type: string
                          maxLength: 64
                          description: The cause, in one word.
                        message:
                          type: string
                          maxLength: 4096
                          description: What happened and what to do.
                        retry:
                          type: string
                          enum:
                            - withBackoff
                            - onChange
                          description: Whether a retry can fix it, or only a change.
                        notBefore:
                          description: 'The source''s Retry-After: no retry comes before this time.'
                          type: string
                          format: date-time
                      required:
                        - reason
                        - message
                        - retry
                  required:
                    - request
                    - inputs
                attempt:
                  description: The newest attempt to unpack. It outlives its Job.
                  type: object
                  properties:
                    key:
                      type: string
                      maxLength: 71
                      description: A hash of the exact source and the options that shape content.
                    resolvedSource:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - image
                            - git
                            - http
                            - configMaps
                          description: Which member of the source is set.
                        image:
                          type: object
                          properties:
                            ref:
                              type: string
                              maxLength: 1000
                              description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                            pullSecret:
                              description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                              type: string
                              maxLength: 253
                            directory:
                              description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            insecureSkipTLSVerify:
                              description: Accept any certificate from the registry. Prefer caConfigMap.
                              type: boolean
                            plainHTTP:
                              description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                              type: boolean
                            verify:
                              description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                              type: object
                              properties:
                                publicKeySecret:
                                  type: string
                                  maxLength: 253
                                  description: A Secret in the controller's namespace that holds the key as cosign.pub.
                              required:
                                - publicKeySecret
                            tag:
                              description: The tag that semver chose.
                              type: string
                              maxLength: 128
                            withLogin:
                              description: Whether a pull secret or a credential helper had a login for it.
                              type: boolean
                            publicKeyDigest:
                              description: The SHA-256 of the public key that verify named, in DER.
                              type: string
                              maxLength: 71
                          required:
                            - ref
                        git:
                          type: object
                          properties:
                            repository:
                              type: string
                              maxLength: 1000
                              description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                            ref:
                              type: object
                              properties:
                                commit:
                                  type: string
                                  maxLength: 64
                                  description: The commit's hash.
                              required:
                                - commit
                              description: What was read.
                            directory:
                              description: The catalog's directory in the repository. When omitted, the whole tree.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            resolvedFrom:
                              description: The branch or tag that led to it, such as refs/heads/main.
                              type: string
                              maxLength: 300
                          required:
                            - repository
                            - ref
                          description: A git repository at one commit.
                        http:
                          type: object
                          properties:
                            url:
                              type: string
                              maxLength: 2048
                              description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                            sha256:
                              type: string
                              maxLength: 71
                              description: The SHA-256 of the download.
                            directory:
                              description: The catalog's directory in the archive. When omitted, the whole archive.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            image:
                              type: string
                              minLength: 1
                              maxLength: 1000
                              description: If it is a saved image archive with several images, the name of the one to read.
                            declared:
                              description: Whether the spec gave that hash, so that only a Job downloads.
                              type: boolean
                            etag:
                              description: The server's ETag, which makes a poll conditional.
                              type: string
                              maxLength: 256
                            lastModified:
                              description: The server's Last-Modified, which does the same where there is no ETag.
                              type: string
                              maxLength: 256
                          required:
                            - url
                            - sha256
                          description: A download, pinned to its hash.
                        configMaps:
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                              path:
                                description: The directory that its files go in. When omitted, the top of the catalog.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              digest:
                                type: string
                                maxLength: 71
                                description: A hash of its keys and values.
                            required:
                              - name
                              - digest
                          description: ConfigMaps, each pinned to its content.
                      required:
                        - type
                      description: The source, pinned to one state of its content.
                    filter:
                      description: The package filter that was applied.
                      type: object
                      properties:
                        include:
                          description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        exclude:
                          description: Names or globs of the packages to drop, even when include names them.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        headsOnly:
                          description: Keep only each channel's head, in the packages that have no bounds.
                          type: boolean
                        select:
                          description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                          maxItems: 256
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 100
                                description: The package's name.
                              channels:
                                description: The channels to keep. When omitted or empty, all are kept.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                      minLength: 1
                                      maxLength: 100
                                      description: The channel's name.
                                    minVersion:
                                      description: The lowest version to keep. When omitted, there is no lower bound.
                                      type: string
                                      maxLength: 64
                                    maxVersion:
                                      description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                      type: string
                                      maxLength: 64
                                  required:
                                    - name
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys:
                                  - name
                              minVersion:
                                description: The lowest version to keep. When omitted, there is no lower bound.
                                type: string
                                maxLength: 64
                              maxVersion:
                                description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                type: string
                                maxLength: 64
                              defaultChannel:
                                description: The default channel. Needed when the catalog's own is cut and several are left.
                                type: string
                                minLength: 1
                                maxLength: 100
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                    request:
                      type: string
                      maxLength: 71
                      description: A hash of the source and the filter, as the spec had them when they led here.
                    number:
                      type: integer
                      minimum: 0
                      description: Counts this Catalog's attempts.
                    job:
                      description: The Job that runs or ran it.
                      type: string
                      maxLength: 63
                    credentials:
                      description: A salted hash of that Job's credentials. New ones retry a failure at once.
                      type: string
                      maxLength: 71
                    digest:
                      description: The revision that it ended in.
                      type: string
                      maxLength: 71
                    failure:
                      description: Why it failed. During a retry, why the try before did.
                      type: object
                      properties:
                        reason:
                          type: string
                          maxLength: 64
                          description: The cause, in one word.
                        message:
                          type: string
                          maxLength: 4096
                          description: What happened and what to do.
                        retry:
                          type: string
                          enum:
                            - withBackoff
                            - onChange
                          description: Whether a retry can fix it, or only a change.
                        notBefore:
                          description: 'The source''s Retry-After: no retry comes before this time.'
                          type: string
                          format: date-time
                      required:
                        - reason
                        - message
                        - retry
                    failures:
                      description: How many tries in a row have failed.
                      type: integer
                      minimum: 0
                    failedAt:
                      description: When it failed. Absent during a retry.
                      type: string
                      format: date-time
                    hints:
                      description: What earlier Jobs learnt about the source, such as layers that hold no catalog.
                      maxItems: 128
                      type: array
                      items:
                        type: string
                        maxLength: 71
                  required:
                    - key
                    - resolvedSource
                    - request
                    - number
                restore:
                  description: An attempt to unpack again a revision of which no copy is left.
                  type: object
                  properties:
                    key:
                      type: string
                      maxLength: 71
                      description: A hash of the exact source and the options that shape content.
                    resolvedSource:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - image
                            - git
                            - http
                            - configMaps
                          description: Which member of the source is set.
                        image:
                          type: object
                          properties:
                            ref:
                              type: string
                              maxLength: 1000
                              description: The image, with its registry and a tag or a digest. Variables may stand after the host.
                            pullSecret:
                              description: A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.
                              type: string
                              maxLength: 253
                            directory:
                              description: The catalog's directory in the image. When omitted, the image's configs label, or else /configs.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            insecureSkipTLSVerify:
                              description: Accept any certificate from the registry. Prefer caConfigMap.
                              type: boolean
                            plainHTTP:
                              description: Speak HTTP to the registry, credentials included, instead of HTTPS.
                              type: boolean
                            verify:
                              description: Accept only images signed with a cosign key. When omitted, signatures are not checked.
                              type: object
                              properties:
                                publicKeySecret:
                                  type: string
                                  maxLength: 253
                                  description: A Secret in the controller's namespace that holds the key as cosign.pub.
                              required:
                                - publicKeySecret
                            tag:
                              description: The tag that semver chose.
                              type: string
                              maxLength: 128
                            withLogin:
                              description: Whether a pull secret or a credential helper had a login for it.
                              type: boolean
                            publicKeyDigest:
                              description: The SHA-256 of the public key that verify named, in DER.
                              type: string
                              maxLength: 71
                          required:
                            - ref
                        git:
                          type: object
                          properties:
                            repository:
                              type: string
                              maxLength: 1000
                              description: The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.
                            ref:
                              type: object
                              properties:
                                commit:
                                  type: string
                                  maxLength: 64
                                  description: The commit's hash.
                              required:
                                - commit
                              description: What was read.
                            directory:
                              description: The catalog's directory in the repository. When omitted, the whole tree.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            resolvedFrom:
                              description: The branch or tag that led to it, such as refs/heads/main.
                              type: string
                              maxLength: 300
                          required:
                            - repository
                            - ref
                          description: A git repository at one commit.
                        http:
                          type: object
                          properties:
                            url:
                              type: string
                              maxLength: 2048
                              description: A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.
                            sha256:
                              type: string
                              maxLength: 71
                              description: The SHA-256 of the download.
                            directory:
                              description: The catalog's directory in the archive. When omitted, the whole archive.
                              type: string
                              minLength: 1
                              maxLength: 1000
                            authSecret:
                              description: A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.
                              type: string
                              maxLength: 253
                            caConfigMap:
                              type: string
                              maxLength: 253
                              description: A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.
                            clientCertSecret:
                              type: string
                              maxLength: 253
                              description: A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.
                            image:
                              type: string
                              minLength: 1
                              maxLength: 1000
                              description: If it is a saved image archive with several images, the name of the one to read.
                            declared:
                              description: Whether the spec gave that hash, so that only a Job downloads.
                              type: boolean
                            etag:
                              description: The server's ETag, which makes a poll conditional.
                              type: string
                              maxLength: 256
                            lastModified:
                              description: The server's Last-Modified, which does the same where there is no ETag.
                              type: string
                              maxLength: 256
                          required:
                            - url
                            - sha256
                          description: A download, pinned to its hash.
                        configMaps:
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                description: A ConfigMap in the controller's namespace. Each key of data and binaryData is a file.
                              path:
                                description: The directory that its files go in. When omitted, the top of the catalog.
                                type: string
                                minLength: 1
                                maxLength: 1000
                              digest:
                                type: string
                                maxLength: 71
                                description: A hash of its keys and values.
                            required:
                              - name
                              - digest
                          description: ConfigMaps, each pinned to its content.
                      required:
                        - type
                      description: The source, pinned to one state of its content.
                    filter:
                      description: The package filter that was applied.
                      type: object
                      properties:
                        include:
                          description: Names or globs of the packages to keep. When omitted or empty, all are kept.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        exclude:
                          description: Names or globs of the packages to drop, even when include names them.
                          maxItems: 256
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 100
                        headsOnly:
                          description: Keep only each channel's head, in the packages that have no bounds.
                          type: boolean
                        select:
                          description: Narrows packages to some channels and versions. It neither includes nor excludes a package.
                          maxItems: 256
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 100
                                description: The package's name.
                              channels:
                                description: The channels to keep. When omitted or empty, all are kept.
                                maxItems: 16
                                type: array
                                items:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                      minLength: 1
                                      maxLength: 100
                                      description: The channel's name.
                                    minVersion:
                                      description: The lowest version to keep. When omitted, there is no lower bound.
                                      type: string
                                      maxLength: 64
                                    maxVersion:
                                      description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                      type: string
                                      maxLength: 64
                                  required:
                                    - name
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys:
                                  - name
                              minVersion:
                                description: The lowest version to keep. When omitted, there is no lower bound.
                                type: string
                                maxLength: 64
                              maxVersion:
                                description: The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.
                                type: string
                                maxLength: 64
                              defaultChannel:
                                description: The default channel. Needed when the catalog's own is cut and several are left.
                                type: string
                                minLength: 1
                                maxLength: 100
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                    request:
                      type: string
                      maxLength: 71
                      description: A hash of the source and the filter, as the spec had them when they led here.
                    number:
                      type: integer
                      minimum: 0
                      description: Counts this Catalog's attempts.
                    job:
                      description: The Job that runs or ran it.
                      type: string
                      maxLength: 63
                    credentials:
                      description: A salted hash of that Job's credentials. New ones retry a failure at once.
                      type: string
                      maxLength: 71
                    digest:
                      description: The revision that it ended in.
                      type: string
                      maxLength: 71
                    failure:
                      description: Why it failed. During a retry, why the try before did.
                      type: object
                      properties:
                        reason:
                          type: string
                          maxLength: 64
                          description: The cause, in one word.
                        message:
                          type: string
                          maxLength: 4096
                          description: What happened and what to do.
                        retry:
                          type: string
                          enum:
                            - withBackoff
                            - onChange
                          description: Whether a retry can fix it, or only a change.
                        notBefore:
                          description: 'The source''s Retry-After: no retry comes before this time.'
                          type: string
                          format: date-time
                      required:
                        - reason
                        - message
                        - retry
                    failures:
                      description: How many tries in a row have failed.
                      type: integer
                      minimum: 0
                    failedAt:
                      description: When it failed. Absent during a retry.
                      type: string
                      format: date-time
                    hints:
                      description: What earlier Jobs learnt about the source, such as layers that hold no catalog.
                      maxItems: 128
                      type: array
                      items:
                        type: string
                        maxLength: 71
                  required:
                    - key
                    - resolvedSource
                    - request
                    - number
                lost:
                  description: A served revision that neither a replica nor its source has. Cleared when it is back or replaced.
                  type: string
                  maxLength: 71
                lastHandledRefresh:
                  description: The newest value of the refresh annotation that was acted on.
                  type: string
                  maxLength: 4096
                conditions:
                  description: Ready, Serving and Unpacked; Stalled when retrying cannot help; OfferedToOLM and RolledOut for OLM.
                  maxItems: 8
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 64
                        description: Ready, Serving, Unpacked, Stalled, OfferedToOLM or RolledOut.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether the condition holds.
                      reason:
                        type: string
                        maxLength: 64
                        description: The cause, in one word.
                      message:
                        type: string
                        maxLength: 4096
                        description: The cause in a sentence, with the fix.
                      observedGeneration:
                        type: integer
                        description: The generation that it was decided from.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When status last changed.
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
              description: What is served, and why.
              default: {}
