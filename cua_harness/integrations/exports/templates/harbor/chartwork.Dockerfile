{% set home = "/tests" if path.startswith("tests") else "/" ~ service %}
FROM python:3.12-slim-bookworm
COPY requirements.txt /opt/
RUN pip install --no-cache-dir --requirement /opt/requirements.txt
{% if home != "/tests" and mode != "api" %}
RUN apt-get update && apt-get install --yes --no-install-recommends chromium-headless-shell fonts-dejavu-core
{% endif %}
ADD chartwork.tar.gz /opt/chartwork/
ENV PYTHONPATH=/opt/chartwork
COPY . {{ home }}/
{% if home != "/tests" %}
CMD ["bash", "{{ home }}/serve.sh"]
{% endif %}
