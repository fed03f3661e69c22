#!/usr/bin/env bash
# Install the last commit into clean environments, and train, paraphrase and evaluate in each.
#
#   scripts/check_environments.sh [PYTHON:INSTALLER:SOURCE...]     such as python3.12:uv:git
#
# INSTALLER is pip or uv, and SOURCE is wheel or git. TORCH holds the installer's arguments for a
# torch to install first, such as a CPU build; without it, the package's own requirement decides.
# A torch that was there first must still be there afterwards.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
[ $# -gt 0 ] || set -- python3.11:{pip:wheel,uv:git} python3.12:{pip:git,uv:wheel} python3.10:pip:wheel
read -ra torch <<<"${TORCH:-}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export PIP_COMPILE=0 PYTHONWARNINGS=ignore

install() {
  local python=$1 installer=$2 source=$3 add=(pip install) before
  "$python" -m venv venv
  source venv/bin/activate
  case $source in
  git) source="git+file://$root" ;;
  wheel)
    git clone --quiet "$root" checkout
    pip wheel --no-deps ./checkout
    source=$(echo ./*.whl)
    ;;
  *) echo "no such source: $source" && return 1 ;;
  esac
  case $installer in
  uv) pip install uv && add=(uv pip install) ;;
  pip) python -c 'import sys; sys.exit(sys.version_info < (3, 11))' || pip install 'pip<24.1' ;;
  *) echo "no such installer: $installer" && return 1 ;;
  esac
  [ ${#torch[@]} = 0 ] || "${add[@]}" "${torch[@]}"
  before=$(pip list --format freeze | grep '^torch==' || true)
  "${add[@]}" "$source"
  [ -z "$before" ] || pip list --format freeze | grep -Fx "$before"
}

main_job() {
  local sample
  python -c 'import sentence_transformers; from transformers import BartModel, T5Model'
  sample=$(python -c 'import fairseq_paraphrase as it; print(it.__path__[0])')/sample
  head -n 301 "$sample/model_written_pairs.tsv" >pairs.tsv
  tail -n +2 pairs.tsv | tr '\t' '\n' >sentences.txt
  fairseq-paraphrase train pairs.tsv --out model --minutes 60 --no-judges \
    --fairseq='--arch conv_copy_generator_tiny --generator-pretrain-epochs 3'
  fairseq-paraphrase train sentences.txt --out unpaired --no-judges --fairseq='--max-update 10'
  for model in model unpaired "$root/examples/models/quora-small"; do
    fairseq-paraphrase generate --model "$model" "How can I get better at chess?" | tee said.txt
  done
  grep -qx "How do I get better at playing chess?" said.txt
  fairseq-paraphrase augment "$root/examples/intents.csv" --model model --column text --out more.csv
  fairseq-generate model.training/data/bin --user-dir fairseq_paraphrase --beam 1 --max-len-b 20 \
    --task adversarial_paraphrase --path model.training/checkpoint_last.pt >test.out
  fairseq-paraphrase evaluate --hypothesis test.out \
    --source model.training/data/text/test.src --reference model.training/data/text/test.tgt
  pip list 2>/dev/null | awk '$1 ~ /^(torch|(ve.)?fairseq(.fixed)?)$/ { printf "%s %s, ", $1, $2 }'
  python --version
}

status=0
for cell in "$@"; do
  IFS=: read -ra parts <<<"$cell"
  mkdir "$work/cell"
  set +e # inside a condition, the subshell would ignore set -e
  (set -e; cd "$work/cell"; install "${parts[@]}"; main_job) >"$work/log" 2>&1
  failed=$?
  set -e
  if [ $failed = 0 ]; then
    echo "$cell: passed with $(tail -n 1 "$work/log")"
  else
    tail -n 30 "$work/log" >&2
    echo "$cell: FAILED"
    status=1
  fi
  rm -rf "$work/cell"
done
exit $status
