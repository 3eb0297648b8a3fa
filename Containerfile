ARG BASE=docker.io/library/debian:bookworm-slim

FROM $BASE AS base
# The built-in model needs libgomp, and text recognition the other two libraries.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 libgomp1 libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
COPY . /src
RUN /opt/uv/bin/uv venv --python python3 /opt/memoryhub \
    && /opt/uv/bin/uv pip install --no-cache --compile-bytecode --python /opt/memoryhub /src

FROM base
COPY --from=build /opt/memoryhub /opt/memoryhub
RUN useradd --uid 1000 --create-home memoryhub && install -d -o memoryhub /data
ENV PATH=/opt/memoryhub/bin:$PATH MEMORYHUB_DATA_DIR=/data/site MEMORYHUB_CACHE_DIR=/data/cache
USER memoryhub
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["memoryhub"]
CMD ["serve", "--host", "0.0.0.0"]
