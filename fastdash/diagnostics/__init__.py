"""Is this session sound, is the function right, and is the design sane?"""
