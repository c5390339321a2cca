# lumics-mcp behind Caddy, which gets and renews the certificate. Settings go in .env, beside this file: see docs/http.md.
name: lumics-mcp

services:
  lumics:
    build:
      context: ..
      dockerfile: bundle/Dockerfile
    env_file: .env
    environment:
      LUMICS_TRANSPORT: http
      LUMICS_HTTP_HOST: 0.0.0.0
      LUMICS_HTTP_PORT: 3000
      LUMICS_HTTP_ALLOWED_HOSTS: ${MCP_DOMAIN:?Set MCP_DOMAIN in .env to this server's public host name}
      LUMICS_READ_ONLY: ${LUMICS_READ_ONLY:-on}
    volumes:
      - journal:/data
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # Longer than LUMICS_CALL_TIMEOUT_MS, so that calls in flight finish.
    stop_grace_period: 60s
    restart: unless-stopped

  caddy:
    image: caddy:2
    environment:
      MCP_DOMAIN: ${MCP_DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [lumics]
    restart: unless-stopped

volumes:
  journal:
  certificates:
