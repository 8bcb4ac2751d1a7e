# voiceagent for a home server, on x86-64 or 64-bit ARM. See docs/reference/install.md.
FROM docker.io/library/debian:bookworm-slim

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates libgomp1 libportaudio2 python3 python3-venv tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /data voiceagent \
    && install -d -o voiceagent -g voiceagent /data /models

# The dependencies have a layer of their own, which a change to the code leaves alone.
COPY requirements.txt /opt/voiceagent/
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --no-deps --only-binary :all: -r /opt/voiceagent/requirements.txt

COPY . /opt/voiceagent/
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps /opt/voiceagent

# The config, the store and its key all go in /data/voiceagent.
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    XDG_CONFIG_HOME=/data \
    XDG_DATA_HOME=/data \
    HF_HOME=/models/huggingface \
    VOICEAGENT_MODELS=/models \
    VOICEAGENT_HEALTH_SOCKET=/tmp/voiceagent-health \
    VOICEAGENT_CONSOLE__HOST=0.0.0.0
USER 1000:1000
WORKDIR /data
VOLUME ["/data", "/models"]

# The start period is for the first download. It ends as soon as a check passes.
HEALTHCHECK --interval=30s --timeout=15s --start-period=60m CMD ["python", "-P", "-m", "voiceagent.cli.health"]
# As process 1, Python would ignore a SIGTERM that came during its imports, and would reap no orphans.
ENTRYPOINT ["tini", "--", "voiceagent"]
CMD ["serve"]
