# shellcheck shell=bash
# Builds the Redis module and a Python environment with redis-py, in $build_directory. The
# service, the module's tests and its benchmark source this.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
build_directory=$root/build-redis
export LINEBLOOM_REDIS_MODULE=$build_directory/linebloom_redis.so
export PYTHONPATH=$root/examples/cache_guard/service
export PATH=$build_directory/venv/bin:$PATH PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

"$root/run" install g++ cmake ninja-build libhwy-dev libxxhash-dev libcli11-dev libsimdjson-dev \
  zlib1g-dev libzstd-dev liblzma-dev redis-server python3-venv
cmake -S "$root" -B "$build_directory" -G Ninja --log-level=WARNING -DLINEBLOOM_BUILD_REDIS=ON \
  -DLINEBLOOM_BUILD_{CLASSIC,TESTS,BENCH}=OFF >&2
cmake --build "$build_directory" --target linebloom_redis >&2
[[ -x $build_directory/venv/bin/pip ]] || python3 -m venv "$build_directory/venv"
"$build_directory/venv/bin/pip" install 'redis>=6,<9'
