"""The small networks that ship with recast. None uses a transformer, whose labels would flatter it in a probe."""
