#!/usr/bin/env bash
# store.sh BINARY RELEASE: keeps an interrupted run of each solver, and its final summary, for later releases to open.
set -euo pipefail
binary=$(realpath "$1")
cases=$(realpath "$(dirname "$0")/../cases")
mkdir "$cases/../stored/$2"
cd "$cases/../stored/$2"

# store NAME BYTES CASE [FLAG]...: the run is killed once its checkpoint has more than so many bytes.
store() {
    local run=("$binary" run "$3" --device cpu --threads 1 --tuning off --quiet "${@:4}")
    "${run[@]}" --out whole
    mv whole/summary.json "$1.json"
    rm -r whole
    "${run[@]}" --out "$1" --checkpoint-every 20ms &
    while [[ -z $(find . -path "./$1/checkpoint.fieldsmith" -size "+$2c") ]]; do kill -0 $!; done
    kill -KILL $!
    wait $! || true
    # A run goes on without these, and they are large.
    rm -rf "$1"/{*.png,*.gif,*.vtp,*.vtu,snapshots,steps,.fieldsmith-partial}
}

store wave 30000 "$cases/wave_shots.toml" --set 'grid.spacing=0.3 mm' --set 'duration=30 us' --set 'output={}'
store convection 10000 "$cases/../../../../examples/convection_roll.toml" --set 'grid.cells=[16,16]'
store solid 10000 "$cases/solid.toml"
store teukolsky 10000 "$cases/modes.toml" --set 'm=[2]' --set grid.l_max=3
store fieldlines 2500 "$cases/../../../../examples/fieldlines_torsatron.toml" \
    --set poincare.starts_rz.count=3 --set poincare.transits=30
