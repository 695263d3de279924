# A worker image for Dataflow (--sdk_container_image), which spares each worker the installation.
# Its Python, Beam and storyseg must be those of the machine that launches the job, which checks them.
ARG PYTHON_VERSION=3.14
ARG BEAM_VERSION=2.79.0
FROM apache/beam_python${PYTHON_VERSION}_sdk:${BEAM_VERSION}
ARG BEAM_VERSION

ENV OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

COPY pyproject.toml README.md LICENSE /opt/storyseg/
COPY pipeline /opt/storyseg/pipeline
COPY storyseg /opt/storyseg/storyseg
COPY transforms /opt/storyseg/transforms
RUN pip install --no-cache-dir "/opt/storyseg[aws,gcp]" "apache-beam==${BEAM_VERSION}" && rm -r /opt/storyseg
# Workers with the same kind of processor as this build then need not compile.
RUN storyseg compile

# The entry point stays Beam's own, /opt/apache/beam/boot.
