"""Users, projects, invitations and keys: who is acting, and on what."""
