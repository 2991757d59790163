"""From the files of annotation tools to records.

`finding` tells which tool wrote some files. That tool's format gives `ToolText`s, whose annotations count characters.
`layers` chooses among the annotations, `cutting` makes tokens and passages, and `passages` makes the records.
"""
