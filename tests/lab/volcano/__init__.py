"""Volcano's controller manager and webhooks: the real ones if SCORIA_VOLCANO_BIN is set, or imitations."""

from lab.volcano.installation import controllers, operate_queue, webhooks

__all__ = ["controllers", "operate_queue", "webhooks"]
