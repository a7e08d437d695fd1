# Any Debian image with Node 24 and npm.
ARG BASE_IMAGE=node:24-bookworm-slim

# What it builds is the same for every platform.
FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
# What --version reports. The repository itself is not copied in.
ARG COMMIT
RUN node scripts/build.js

FROM ${BASE_IMAGE}
# ssh refuses to run under a UID that has no passwd entry, and libnss-wrapper lends it one.
# tini reaps the processes that git leaves behind, which Node as PID 1 would not.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git libnss-wrapper openssh-client tini \
  && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY package.json LICENSE /app/
COPY --from=build /app/dist /app/dist
# With a heap for each thread, glibc keeps 6 MiB more of what the server has freed.
ENV MALLOC_ARENA_MAX=1
# Any other UID works as well: the image's files are only read.
USER 65532:65532
# Functions that wait for V8's compiler threads hold about 5 MiB. This flag works only from the start.
ENTRYPOINT ["tini", "--", "node", "--no-concurrent-recompilation", "/app/dist/cli.js"]
