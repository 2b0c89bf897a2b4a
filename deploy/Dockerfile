# From the root of the checkout: docker build -f deploy/Dockerfile -t hopgraph:0.1.0 .
ARG DEBIAN=debian:12-slim

FROM ${DEBIAN} AS build
WORKDIR /src
# The packages have a layer of their own, which a change of the code leaves alone.
COPY scripts/common.sh scripts/packages.txt scripts/
RUN bash -c 'source scripts/common.sh && install_packages build node package'
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache scripts/package.sh

FROM ${DEBIAN}
# The user has a fixed id, which the chart gives to the volumes. etcd is the one that the tests run.
RUN --mount=from=build,source=/src/build/packages,target=/packages \
    groupadd --gid 10001 hopgraph \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/hopgraph --shell /usr/sbin/nologin hopgraph \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      /packages/hopgraph_*.deb ca-certificates curl etcd-client etcd-server openssl \
 && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner hopgraph --group hopgraph --mode 700 /secrets
COPY deploy/make-secrets.sh /usr/local/bin/
USER 10001:10001
WORKDIR /var/lib/hopgraph
EXPOSE 8080 9080
ENTRYPOINT ["hopgraph"]
# This refuses to start until HOPGRAPH_ variables give it users and TLS.
CMD ["serve", "--data=/var/lib/hopgraph", "--http=0.0.0.0:8080", "--grpc=0.0.0.0:9080"]
