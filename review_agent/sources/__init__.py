"""Read a change from git, a patch or GitHub as two lazy snapshots."""
