chain: night
