import { Module } from '@nestjs/common';
import { Replica } from '#lib/replica';
import { Configurator } from '#lib/roles';
import { FollowerModule } from '#lib/service-host';
import { ConfigController } from './config.controller';
import { FilesInWorker } from './files-in-worker';

@Module({
  imports: [FollowerModule],
  controllers: [ConfigController],
  providers: [
    FilesInWorker,
    {
      provide: Configurator,
      inject: [Replica, FilesInWorker],
      useFactory: (replica: Replica, files: FilesInWorker): Configurator => new Configurator(replica, files),
    },
  ],
})
export class QueueConfigModule {}
