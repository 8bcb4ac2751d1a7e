async def choose_by_sound(*a):
    return None
