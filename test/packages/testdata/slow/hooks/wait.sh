#!/bin/bash
set -eu
scratch=$(mktemp)
if [ -w /srv/open ]; then echo "outside the sandbox" >>/tmp/hook-runs; else echo "in the sandbox" >>/tmp/hook-runs; fi
until [ -e /tmp/hook-may-end ]; do sleep 0.1; done
rm "$scratch"
cat >"$AMBARI_MPACK_RECEIPT_PATH" <<END
{"schema_version": 1, "operation_id": "$AMBARI_MPACK_OPERATION_ID", "plan_digest": "$AMBARI_MPACK_PLAN_DIGEST",
 "archive_digest": "$AMBARI_MPACK_ARCHIVE_DIGEST", "phase": "$AMBARI_MPACK_HOOK_PHASE", "attempt": $AMBARI_MPACK_HOOK_ATTEMPT,
 "state": "APPLIED", "effect_state": "APPLIED", "observations": {"waited": true}}
END
