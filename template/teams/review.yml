id: review
label: Review
icon: 🔍
agents: [agent-review, kernel-auditor, workflow-auditor]
capabilities: [code-review, audit]
gate_required: false
default_timeout_min: 30
