# shellcheck shell=bash
# Functions that install what the other scripts need. Sourced from the root of the checkout.

tools=$PWD/build-tools

# install_packages PACKAGE...: those that Debian or Ubuntu does not have installed yet.
install_packages() {
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so install these yourself: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_tools FOLDER 'CONDA-FORGE PACKAGES' 'PIP PACKAGES': for what the distribution lacks.
install_tools() {
    local folder=$1 conda
    [[ -e $folder/.installed ]] && return 0
    rm -rf "$folder"
    # shellcheck disable=SC2086 # The lists are meant to be split.
    if conda=$(type -P micromamba || type -P mamba || type -P conda); then
        "$conda" create -y -p "$folder" --override-channels -c conda-forge $2 >/dev/null
    else
        install_packages python3-venv
        python3 -m venv "$folder"
        "$folder/bin/pip" install -q $3
    fi
    touch "$folder/.installed"
}

# Sets cuda_root to a toolkit of version 12.6 or newer, and installs a small one if there is none.
find_cuda() {
    local nvcc headers
    nvcc=$(command -v nvcc || true)
    for cuda_root in "${CUDA_HOME-}" "${nvcc%/bin/nvcc}" /usr/local/cuda; do
        for headers in "$cuda_root"/{.,extras/CUPTI,targets/*}/include; do
            [[ -e $headers/cupti_range_profiler.h ]] && return 0
        done
    done
    echo "No CUDA toolkit of version 12.6 or newer was found: installing one in $tools/cuda." >&2
    install_tools "$tools/cuda" \
        'cuda-version=13.1 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static
         cuda-driver-dev cuda-cupti-dev cuda-nvtx-dev cuda-profiler-api' \
        'cuda-toolkit[nvcc,cudart,cccl,cupti,nvtx,profiler]==13.1.*'
    cuda_root=$tools/cuda
    if [[ ! -e $cuda_root/conda-meta ]]; then
        # Wheels lack the links that nvcc and CMake look for.
        cuda_root=$(echo "$cuda_root"/lib/python3*/site-packages/nvidia/cu13)
        ln -sfn lib "$cuda_root/lib64"
        ln -sf libcudart.so.13 "$cuda_root/lib/libcudart.so"
    fi
    export CUDA_HOME=$cuda_root
}

# configure FOLDER [CMAKE OPTION...]: installs what the build needs, and configures it.
configure() {
    install_packages build-essential cmake ninja-build binutils-dev libiberty-dev libinih-dev \
        libjansson-dev libsqlite3-dev libunwind-dev libzstd-dev uthash-dev zlib1g-dev
    find_cuda
    cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCUDAToolkit_ROOT="$cuda_root" "${@:2}"
}

# Node's packages, for the page's tests and checks.
install_node_packages() {
    command -v npm >/dev/null || install_packages nodejs npm
    [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
}

# Chromium, for the page's tests. Ubuntu has it only as a snap, which cannot read their files or run
# in a container, so there Playwright fetches its own.
install_browser() {
    [[ ${CHROMIUM-} ]] && return 0
    if grep -qsx ID=ubuntu /etc/os-release; then
        npx playwright-core install --with-deps --no-shell chromium
        CHROMIUM=$(node -p 'require("playwright-core").chromium.executablePath()')
        export CHROMIUM
    else
        command -v chromium >/dev/null || install_packages chromium
    fi
}
