services:
  site:
    build:
      context: .
      dockerfile: Containerfile
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8000:8000
    env_file:
      - path: .env
        required: false
    environment:
      DATABASE_URL: postgresql://memoryhub:${POSTGRES_PASSWORD:?Set it in .env}@database/memoryhub
    volumes:
      - site:/data
    depends_on:
      database:
        condition: service_healthy

  database:
    image: docker.io/pgvector/pgvector:pg17
    user: postgres
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: memoryhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username memoryhub
      interval: 5s
      retries: 20

volumes:
  site:
  database:
