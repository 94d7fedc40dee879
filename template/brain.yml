# What a session is when it does not say. profil/handoff-matrix.md gives its level.
boot:
  type: work
  scope: sprint
  # A session's project is named after its repository. Map the ones that differ:
  # projects:
  #   shop-frontend: shop
