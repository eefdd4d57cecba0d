FROM node:24-bookworm AS build
WORKDIR /src

# Dependencies first, so that a change to src/ does not compile raw-socket again. Scripts are off because
# `prepare` needs the sources. npm forgives an optional package that fails to build; the `require` does not.
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && npm rebuild raw-socket \
 && mkdir -p /app/node_modules \
 && cd node_modules \
 && cp --parents raw-socket/package.json raw-socket/index.js raw-socket/build/Release/raw.node /app/node_modules \
 && cp --parents -r koffi/package.json koffi/index.cjs koffi/src/koffi/index.cjs koffi/src/koffi/src/static.cjs \
      @koromix/koffi-linux-*/package.json @koromix/koffi-linux-*/index.js @koromix/koffi-linux-*/linux_* /app/node_modules \
 && node -e "require('/app/node_modules/raw-socket'); require('/app/node_modules/koffi')"

COPY esbuild.config.js tsconfig.json ./
COPY src src
RUN npm run build && install -m 755 dist/pathprobe.cjs /app/ && chmod -R a+rX /app

FROM node:24-bookworm-slim
LABEL org.opencontainers.image.title=pathprobe org.opencontainers.image.licenses=Apache-2.0
# For `kubectl exec POD -- pathprobe check`.
RUN ln -s /app/pathprobe.cjs /usr/local/bin/pathprobe
COPY --from=build /app /app
# Any other uid works too, as OpenShift needs: /app is readable by all, and the agent writes no file.
USER 65532:65532
EXPOSE 9473/tcp 9474/tcp 9474/udp
# The flags trade peak speed, which an agent never needs, for memory. The last two keep compiling on the main thread:
# with so tight a heap a background compiler often waits for a collection, and Node then hangs for good as it exits.
ENTRYPOINT ["node", "--max-semi-space-size=1", "--v8-pool-size=1", "--liftoff-only", "--max-opt=2", "--optimize-for-size", "--no-concurrent-recompilation", "--no-concurrent-sparkplug", "/app/pathprobe.cjs"]
CMD ["run"]
