// The members of each reply and request. Private to client/.
#pragma once

#include "client/codec.h"

extern const Shape version_shape, summary_shape, project_shape, bundle_shape, review_shape,
    inbox_shape, check_shape, change_shape, replay_shape, preview_shape, applied_shape,
    history_entry_shape, patch_shape, gap_shape, credential_shape, pipeline_shape, schedule_shape,
    run_result_shape, running_shape, finding_shape, refusal_shape, refusal_page_shape,
    refusal_groups_shape, histogram_shape, ledger_head_shape, verification_shape, backup_shape,
    peer_shape, review_query_shape, run_request_shape, content_shape, content_query_shape;
