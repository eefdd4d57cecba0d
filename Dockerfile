# Nothing here names an architecture, and the build needs only this image and an npm registry.
ARG NODE_IMAGE=node:24-bookworm
FROM $NODE_IMAGE AS build
ARG NPM_CONFIG_REGISTRY
WORKDIR /src

# Dependencies first, so that a change to src/ does not compile raw-socket again. Scripts are off because
# `prepare` needs the sources. npm forgives an optional package that fails to build; the `require` does not.
# Without `nodedir`, node-gyp would download the headers that the image already has.
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && npm_config_nodedir=/usr/local npm rebuild raw-socket \
 && mkdir -p /app/node_modules \
 && cd node_modules \
 && cp --parents raw-socket/package.json raw-socket/index.js raw-socket/build/Release/raw.node /app/node_modules \
 && cp --parents -r koffi/package.json koffi/index.cjs koffi/src/koffi/index.cjs koffi/src/koffi/src/static.cjs \
      @koromix/koffi-linux-*/package.json @koromix/koffi-linux-*/index.js @koromix/koffi-linux-*/linux_* /app/node_modules \
 && node -e "require('/app/node_modules/raw-socket'); require('/app/node_modules/koffi')"

COPY esbuild.config.js tsconfig.json ./
COPY src src
RUN npm run build && install -m 755 dist/*.cjs /app/

# All that the image holds: Node, the libraries that it and the addons load, the CA roots and the bundles. The link and
# `env` are for `kubectl exec POD -- pathprobe check`, and /tmp is for the demo.
RUN mkdir -p /image/usr/local/bin /image/etc \
 && strip -o /image/usr/local/bin/node /usr/local/bin/node \
 && ldd /usr/local/bin/node /usr/bin/env /app/node_modules/raw-socket/build/Release/raw.node \
      /app/node_modules/@koromix/koffi-linux-*/linux_*/koffi.node \
      | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u | xargs cp --dereference --parents -t /image \
 && cp --parents -r /usr/bin/env /etc/ssl/certs/ca-certificates.crt /app /image \
 && ln -s /app/pathprobe.cjs /image/usr/local/bin/pathprobe \
 && echo 'hosts: files dns' >/image/etc/nsswitch.conf \
 && chmod -R a+rX /image \
 && mkdir -m 1777 /image/tmp

FROM scratch
LABEL org.opencontainers.image.title=pathprobe org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /image /
# A library that is missing fails the build, and not the pods.
RUN ["/usr/local/bin/node", "-e", "require('/app/node_modules/raw-socket'); require('/app/node_modules/koffi')"]
ENV PATH=/usr/local/bin
# Else malloc keeps spare memory for each thread, and once it has freed one large block, stops giving such blocks back.
ENV GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0:glibc.malloc.top_pad=0:glibc.malloc.mmap_threshold=131072
# Any other uid works too, as OpenShift needs: /app is readable by all, and the agent writes no file.
USER 65532:65532
EXPOSE 9473/tcp 9474/tcp 9474/udp
# The flags trade peak speed, which an agent never needs, for memory.
# - Incremental marking is off because, with --optimize-for-size, it discards the compiled code at every collection.
#   Collecting in one pause of about 20 ms does not, and saves a tenth of the CPU. src/cli/spare-memory.ts then has
#   to give unused pages back.
# - Compiling stays on the main thread: with so tight a heap a background compiler often waits for a collection, and
#   Node then hangs for good as it exits.
# - undici's HTTP parser is WebAssembly, and optimising it would take 13 MiB. Optimising the calls to it would take 2.
# - A calm agent collects rarely, so the code that ran only at its start is dropped after two collections.
ENTRYPOINT ["node", "--max-semi-space-size=1", "--optimize-for-size", "--no-incremental-marking", "--expose-gc", "--v8-pool-size=1", "--no-parallel-scavenge", "--no-sparkplug", "--max-opt=2", "--no-concurrent-recompilation", "--liftoff-only", "--wasm-wrapper-tiering-budget=2000000000", "--bytecode-old-age=2", "/app/pathprobe.cjs"]
CMD ["run"]
