# Copy configs/container.env to .env, edit it, and run `docker compose up -d --build`. See docs/reference/install.md.
name: voiceagent

services:
  voiceagent:
    build: .
    restart: unless-stopped
    # mDNS needs the host's network, and ESPHome devices fetch their speech from the host's address.
    network_mode: host
    env_file: .env
    environment:
      TZ: ${TZ:?Alarms need your time zone. Put a line such as TZ=Europe/London in .env}
    volumes:
      - data:/data
      - models:/models
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # rotated, unlike the default

volumes:
  data:
  models:
