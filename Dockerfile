FROM node:22-bookworm-slim AS build
WORKDIR /opt/allot
COPY package.json package-lock.json .npmrc ./
# The `prepare` script is not here yet.
RUN npm ci --ignore-scripts --include=dev --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --no-audit --no-fund

FROM node:22-bookworm-slim
ENV NODE_ENV=production
# The same as `allot up` gives its services.
ENV NODE_OPTIONS=--max-semi-space-size=64
WORKDIR /opt/allot
COPY --from=build /opt/allot/package.json /opt/allot/LICENSE ./
COPY --from=build /opt/allot/node_modules node_modules
COPY --from=build /opt/allot/dist dist
COPY --from=build /opt/allot/schema schema
RUN ln -s /opt/allot/dist/services/cli/main.js /usr/local/bin/allot
# The agent's monitors need only perl-base, which every Debian image has.
RUN perl -I dist/services/agent/monitor -c dist/services/agent/monitor/main.pl
USER node
ENTRYPOINT ["allot"]
CMD ["serve", "all"]
