# From the repository's root: docker build --file deploy/Dockerfile --tag twinsift .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/twinsift UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
# The libraries first, so that a change of the source does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra kafka --no-install-project
COPY . ./
RUN uv sync --locked --no-dev --extra kafka --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --create-home --uid 1000 twinsift && install --directory --owner twinsift --mode 700 /data
COPY --from=build /opt/twinsift /opt/twinsift
ENV PATH=/opt/twinsift/bin:$PATH TWINSIFT_HOME=/data
USER twinsift
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["twinsift"]
# It wants TWINSIFT_URL, the address of a proxy that ends TLS.
CMD ["serve", "--host", "0.0.0.0"]
