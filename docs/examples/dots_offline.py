"""Where the tutorial starts: one player collects a coin."""

import random

import pygame

pygame.init()
screen, frames = pygame.display.set_mode((640, 480)), pygame.time.Clock()
pos, coin, score = pygame.Vector2(320, 240), pygame.Vector2(100, 100), 0

while not any(event.type == pygame.QUIT for event in pygame.event.get()):
    dt = frames.tick(60) / 1000
    held = pygame.key.get_pressed()
    pos.x += (held[pygame.K_RIGHT] - held[pygame.K_LEFT]) * 250 * dt
    pos.y += (held[pygame.K_DOWN] - held[pygame.K_UP]) * 250 * dt
    if pos.distance_to(coin) < 20:
        score += 1
        coin = pygame.Vector2(random.randrange(640), random.randrange(480))

    screen.fill("midnightblue")
    pygame.draw.circle(screen, "gold", coin, 8)
    pygame.draw.circle(screen, "white", pos, 12 + score)
    pygame.display.flip()
